#include "core/import/onnx/translator.h"

#include <algorithm>

#include "core/base/limits.h"
#include "core/import/onnx/module_paths.h"
#include "core/import/onnx/node_order.h"

namespace gradscope::onnx {
namespace {

std::string function_key(const std::string& domain, const std::string& name, const std::string& overload) {
  return cat(domain, "\n", name, "\n", overload);
}

std::string qualified_op(const NodeRecord& node) {
  return node.domain.empty() ? node.op : cat(node.domain, ".", node.op);
}

/// Limits the number of attributes, because they are looked up by linear search.
void limit_attributes(const std::vector<Attribute>& attributes) {
  constexpr size_t kMaxAttributes = 1000;
  if (attributes.size() > kMaxAttributes)
    fail(Code::resource_exhausted, "A node of the file has ", attributes.size(), " attributes; the limit is ",
         kMaxAttributes);
}

/// Replaces each reference to an attribute of the call with its value. If the call lacks it, the attribute is dropped.
std::vector<Attribute> resolve_attributes(const NodeRecord& node, const std::vector<Attribute>& of_call) {
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : node.attributes) {
    const auto given = std::ranges::find(of_call, attribute.reference, &Attribute::name);
    if (attribute.reference.empty()) {
      attributes.push_back(attribute);
    } else if (given != of_call.end()) {
      attributes.push_back({.name = attribute.name, .value = given->value, .graph = given->graph});
    }
  }
  return attributes;
}

const Spec* declared_spec(Namespace& names, const std::string& name) {
  if (names.declared.empty()) {
    for (const auto* values : {&names.graph.values, &names.graph.outputs}) {
      for (const ValueRecord& value : *values) names.declared[value.name] = &value;
    }
  }
  const auto found = names.declared.find(name);
  return found == names.declared.end() || found->second->spec.dtype == DType::unknown ? nullptr : &found->second->spec;
}

/// Returns an error's message without the leading node name, since that node has been rolled back.
std::string reason_in(const Error& error) {
  const std::string message = error.what();
  const size_t end_of_name = error.node().empty() ? std::string::npos : message.find("): ");
  return end_of_name == std::string::npos ? message : message.substr(end_of_name + 3);
}

/// Limits the depth of nested subgraphs and functions, which are the only recursion in a translation.
class Nesting {
 public:
  explicit Nesting(int& depth) : depth_(depth) {
    if (depth >= limits::kNesting) {
      fail(Code::resource_exhausted, "The file's graphs and functions lie more than ", limits::kNesting,
           " deep in one another, which is the limit; a function may not call itself");
    }
    ++depth;
  }
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting() { --depth_; }

 private:
  int& depth_;
};

void limit_nesting(const GraphRecord& graph, int& depth) {
  for (const NodeRecord& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      const Nesting nesting(depth);
      limit_nesting(*attribute.graph, depth);
    }
  }
}

}  // namespace

Output Namespace::find(const std::string& name) const {
  for (const Namespace* each = this; each; each = each->around) {
    if (const auto found = each->tensors.find(name); found != each->tensors.end()) return found->second;
  }
  return {};
}

Translator::Translator(Graph& graph, const ModelRecord& model) : graph_(graph), model_(model), known_(graph) {
  limit_nesting(model.graph, depth_);
  for (const FunctionRecord& function : model.functions) {
    limit_attributes(function.defaults);
    functions_[function_key(function.domain, function.name, function.overload)] = &function;
  }
}

void Translator::translate(const NodeRecord& node, const Scope& scope, Namespace& names) {
  // A few functions that each call the next twice can expand to any number of nodes. Ids count rolled-back nodes too.
  if (++translated_count_ > limits::kNodes / 4 || graph_.next_id() > limits::kNodes) {
    fail(Code::resource_exhausted, "The file takes the graph past the limit of ", limits::kNodes, " nodes");
  }
  limit_attributes(node.attributes);
  const uint32_t first_id = graph_.next_id();
  Outputs outputs;
  try {
    Graph::Transaction transaction(graph_);
    const Scope own = scope.sub_scope(as_legal_name(node.op));
    outputs = build(node, own, names);
    Nodes made;
    for (uint32_t id = first_id; id < graph_.next_id() && made.size() < 2; ++id) {
      if (const Node* each = graph_.find(id)) made.push_back(each);
    }
    // If the translation is a single node, that node takes the scope's name.
    if (made.size() == 1 && !graph_.find(own.path())) graph_.rename(*made[0], own.path());
    transaction.commit();
  } catch (const Error& error) {
    if (error.code() == Code::resource_exhausted && error.node().empty()) throw;
    outputs = add_unsupported(node, scope, names, reason_in(error));
  }

  const auto source = std::make_shared<const NodeSource>(NodeSource{qualified_op(node), node.name, source_line(node)});
  for (uint32_t id = first_id; id < graph_.next_id(); ++id) {
    auto& known = sources_.try_emplace(id, source).first->second;
    if (known->line.empty() && !source->line.empty())
      known = std::make_shared<const NodeSource>(NodeSource{known->op, known->name, source->line});
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    names.tensors[node.outputs[i]] = outputs[i];
    // Declared shapes are often stale, so only the rank is taken from them, and only if inference found none.
    const Spec* declared = outputs[i].shape().has_rank() || outputs[i].node->id < first_id
                               ? nullptr
                               : declared_spec(names, node.outputs[i]);
    if (!declared || !declared->shape.has_rank() || !kValues.contains(outputs[i].dtype())) continue;
    const Attrs rank{{"shape", Shape::of_rank(declared->shape.rank())}};
    names.tensors[node.outputs[i]] = scope.add_op("EnsureShape", {outputs[i]}, rank).output();
  }
}

Outputs Translator::build(const NodeRecord& node, const Scope& scope, Namespace& names) {
  const auto function = functions_.find(function_key(node.domain, node.op, node.overload));
  const OpEntry* entry = find_translation(qualified_op(node));
  if (!entry && function == functions_.end())
    fail(Code::unimplemented, "gradscope does not have the ONNX op ", qualified_op(node));
  Outputs inputs;
  for (const std::string& name : node.inputs) {
    inputs.push_back(name.empty() ? Output() : names.find(name));
    const bool is_left_out = name.empty() || names.tensors.contains(name);
    require(inputs.back() || is_left_out, "its input '", name, "' is not in the file, or depends on the node itself");
    require(!inputs.back() || inputs.back().dtype() != DType::unknown, "nothing tells the type of its input '", name,
            "'");
  }
  std::vector<Attribute> attributes = resolve_attributes(node, names.call_attributes);

  Outputs outputs;
  if (function != functions_.end()) {
    const FunctionRecord& called = *function->second;
    std::ranges::copy(called.defaults, std::back_inserter(attributes));
    require(inputs.size() <= called.body.inputs.size(), "its function takes only ", called.body.inputs.size(),
            " inputs");
    inputs.resize(called.body.inputs.size());
    outputs =
        translate_graph({.graph = called.body, .opsets = called.opsets, .call_attributes = attributes}, scope, inputs);
  } else {
    const auto translate_inner = [&](const GraphRecord& graph, const Scope& inner, const Outputs& arguments) {
      return translate_graph(
          {.graph = graph, .around = &names, .opsets = names.opsets, .call_attributes = names.call_attributes}, inner,
          arguments);
    };
    const Opsets& opsets = names.opsets.contains(node.domain) ? names.opsets : model_.opsets;
    const auto opset = opsets.find(node.domain);
    Translation translation(Emitter(scope, known_), {.node = node,
                                                     .inputs = std::move(inputs),
                                                     .attributes = std::move(attributes),
                                                     .opset = opset == opsets.end() ? 1 : opset->second,
                                                     .variant = entry->variant,
                                                     .is_from_pytorch = model_.producer == "pytorch",
                                                     .translate_graph = translate_inner});
    outputs = entry->single ? Outputs{entry->single(translation)} : entry->several(translation);
    translation.refuse_unread_attributes();
  }
  outputs.resize(node.outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i)
    require(outputs[i] || node.outputs[i].empty(), "gradscope does not have its output ", i);
  return outputs;
}

Outputs Translator::translate_graph(Namespace names, const Scope& scope, const Outputs& inputs) {
  const Nesting nesting(depth_);
  const GraphRecord& graph = names.graph;
  require(inputs.size() <= graph.inputs.size(), "its graph takes ", graph.inputs.size(), " inputs, not ",
          inputs.size());
  for (const Initializer& initializer : graph.initializers) {
    require(static_cast<bool>(initializer.value), "its graph's initialiser '", initializer.name, "' is ",
            initializer.summary);
    names.tensors[initializer.name] = scope.with_op_name(as_legal_name(initializer.name)).constant(initializer.value);
  }
  for (size_t i = 0; i < inputs.size(); ++i) names.tensors[graph.inputs[i].name] = inputs[i];
  for (const NodeRecord* node : nodes_in_order(graph)) translate(*node, scope, names);
  Outputs outputs;
  for (const ValueRecord& output : graph.outputs) {
    outputs.push_back(names.find(output.name));
    require(static_cast<bool>(outputs.back()), "no node of its graph gives the output '", output.name, "'");
  }
  return outputs;
}

/// An output that the file does not declare is taken to have the first input's dtype, so that the nodes after it can be
/// built, and can run once it is fed.
Outputs Translator::add_unsupported(const NodeRecord& record, const Scope& scope, Namespace& names,
                                    const std::string& reason) {
  if (std::ssize(record.outputs) > limits::kOutputsPerNode) {
    fail(Code::resource_exhausted, "A node of the file has ", record.outputs.size(), " outputs; the limit is ",
         limits::kOutputsPerNode);
  }
  Node node;
  const bool is_ambiguous = graph_.ops().find(record.op) != nullptr || record.op.starts_with('_');
  node.op = is_ambiguous ? cat(record.domain.empty() ? "ai.onnx" : record.domain, ".", record.op) : record.op;
  node.unsupported = reason;
  for (const std::string& name : record.inputs) {
    if (const Output input = names.find(name)) node.inputs.push_back(input);
  }
  for (const Attribute& attribute : record.attributes) {
    node.attrs.set(attribute.name, attribute.graph ? Attr(Opaque{.summary = "a graph"}) : attribute.value);
  }
  for (const std::string& name : record.outputs) {
    const Spec* declared = declared_spec(names, name);
    node.outputs.push_back(declared ? *declared
                                    : Spec{.dtype = node.inputs.empty() ? DType::unknown : node.inputs[0].dtype()});
  }
  return scope.add_unchecked(std::move(node), as_legal_name(record.op)).all_outputs();
}

Output Translator::add_missing(const Scope& scope, const std::string& name, const std::string& reason) {
  Node node;
  node.op = "ai.onnx.Tensor";
  node.unsupported = reason;
  node.outputs.emplace_back();
  return scope.add_unchecked(std::move(node), as_legal_name(name)).output();
}

}  // namespace gradscope::onnx
