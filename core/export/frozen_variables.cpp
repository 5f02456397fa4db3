#include "core/export/frozen_variables.h"

#include <algorithm>
#include <map>

#include "core/graph/bodies.h"
#include "core/graph/export_notes.h"
#include "core/graph/op_def.h"
#include "core/graph/variables.h"

namespace gradscope {
namespace {

/// Names the op that replaces an op on a handle once the variable is frozen, and that op's dtype attribute.
struct ValueOp {
  const char* op;
  const char* type_attr;
};

std::optional<ValueOp> value_op_for(const Node& node) {
  if (!node.unsupported.empty()) return std::nullopt;
  if (node.op == "ReadVariableOp" || node.op == "Identity") return ValueOp{"Identity", "T"};
  if (node.op == "VariableShape") return ValueOp{"Shape", "T"};
  if (node.op == "ResourceGatherNd") return ValueOp{"GatherNd", "Tparams"};
  if (node.op == "ResourceGather" && node.attr<int64_t>("batch_dims") == 0) return ValueOp{"Gather", "Tparams"};
  return std::nullopt;
}

/// Returns the top-level nodes that a top-level node depends on. The inputs in the file count too, because the Exits
/// and Merges of TensorFlow 1's loops and branches have been rewired.
Nodes top_level_sources(const Node& node) {
  Nodes sources = node.control_inputs;
  for (const Output input : node.inputs) sources.push_back(input.node);
  for (const std::string_view input : node.file ? node.file->inputs : std::vector<std::string>()) {
    const Node* named = node.graph->find(split_output_name(input.substr(input.starts_with('^') ? 1 : 0)).first);
    if (named) sources.push_back(named);
  }
  for (const Node*& source : sources) source = outermost_in(nullptr, *source);
  std::erase(sources, nullptr);
  return sources;
}

bool is_write_op(const Node* node) { return node->def && node->def->effect == Effect::writes; }

bool gives_a_value(const Node& node) {
  const auto holds_numbers = [](const Spec& output) { return kNumbersAndBool.contains(output.dtype); };
  const bool is_bare_read = node.file && node.inputs.size() == 1 && declares_variable(*node.inputs[0].node) &&
                            (node.op == "Identity" || node.op == "ReadVariableOp" || node.op.ends_with("Initialized") ||
                             node.op == "VarIsInitializedOp");
  return !is_write_op(&node) && !is_bare_read && !declares_variable(node) &&
         std::ranges::any_of(node.outputs, holds_numbers);
}

}  // namespace

FrozenVariables::FrozenVariables(const Graph& graph, const std::optional<VariableValues>& values)
    : is_active_(values.has_value()) {
  if (!values) return;
  choose_nodes(graph);
  for (const auto& [variable, value] : *values) values_[variable.node] = value;
  for (const Node* node : graph.nodes()) {
    if (keeps(*node) && declares_variable(*node) && !replaces(*node)) {
      node->refuse(Code::failed_precondition, "it has no value in the session, so there is none to write; ",
                   "load the weights or run the initialiser first, or write the graph without the session");
    }
  }
  for (const Node* node : kept_) note_uses(*node);
}

void FrozenVariables::choose_nodes(const Graph& graph) {
  std::map<const Node*, Nodes> consumers;
  Nodes varying;
  for (const Node* node : graph.nodes()) {
    for (const Node* source : top_level_sources(*node)) consumers[source].push_back(node);
    if (declares_variable(*node) || (node->op == "Placeholder" && gives_a_value(*node))) varying.push_back(node);
  }
  std::unordered_set<const Node*> varies(varying.begin(), varying.end());
  for (size_t next = 0; next < varying.size(); ++next) {
    for (const Node* consumer : consumers[varying[next]]) {
      if (varies.insert(consumer).second) varying.push_back(consumer);
    }
  }

  Nodes waiting;
  const ModelInfo& model = graph.model();
  for (const NamedOutputs* ends : {&model.inputs, &model.outputs}) {
    for (const NamedOutput& end : *ends) waiting.push_back(outermost_in(nullptr, *end.output.node));
  }
  for (const GradientCall& call : graph.gradient_calls()) {
    for (const Node* node : nodes_of(graph, call)) waiting.push_back(outermost_in(nullptr, *node));
    for (const Output x : call.xs) waiting.push_back(outermost_in(nullptr, *x.node));
  }
  for (const Node* node : graph.nodes()) {
    // This leaves out initial values, which depend on no variable or input, and an optimiser's bookkeeping, which
    // follows a write or feeds only writes.
    const bool is_bookkeeping =
        node->writes || node->follows_write || std::ranges::all_of(consumers[node], is_write_op);
    const bool is_wanted = consumers[node].empty() || (varies.contains(node) && !is_bookkeeping);
    if (gives_a_value(*node) && is_wanted && (!node->file || model.outputs.empty())) waiting.push_back(node);
  }
  while (!waiting.empty()) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (node && kept_.insert(node).second) std::ranges::copy(top_level_sources(*node), std::back_inserter(waiting));
  }
}

void FrozenVariables::note_uses(const Node& node) {
  const auto keep_as_variable = [&](Output tensor) {
    const Node& source = *passed_source(tensor).node;
    if (is_variable(tensor) && replaces(source)) stateful_.insert(variable_key(source));
  };
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.bodies.empty()) continue;
    const bool takes_value = is_ref(node.inputs[i])
                                 ? node.unsupported.empty() && !takes_variable(node, i) && !node.op.starts_with("Ref")
                                 : value_op_for(node).has_value();
    if (!takes_value) keep_as_variable(node.inputs[i]);
  }
  if (node.custom_gradient) std::ranges::for_each(node.custom_gradient->captures, keep_as_variable);
  for (const auto& body : node.bodies) {
    for (const Node* inner : body->nodes) note_uses(*inner);
    // A handle that a branch chooses or a loop changes cannot be replaced by one constant.
    const bool is_test = body->role == "cond";
    for (size_t i = 0; !is_test && i < body->results.size(); ++i) {
      if (node.passed_inputs[i]) continue;
      keep_as_variable(body->results[i]);
      if (node.def->control == Control::loop) keep_as_variable(node.inputs[i]);
    }
  }
}

bool FrozenVariables::is_value(Output tensor) const {
  if (!is_active_ || tensor.dtype() != DType::resource) return false;
  const Node& source = *passed_source(tensor).node;
  return replaces(source) && !stateful_.contains(variable_key(source));
}

bool FrozenVariables::changes(const Node& node) const {
  return std::ranges::any_of(node.inputs, [&](Output input) { return is_value(input); });
}

Spec FrozenVariables::spec_of(Output tensor) const {
  return is_value(tensor) ? gradscope::spec_of(values_.at(passed_source(tensor).node)) : tensor.spec();
}

void FrozenVariables::rewrite(const Node& node, NodeRecord& record) const {
  const std::optional<ValueOp> value_op = value_op_for(node);
  if (!value_op) return;
  record.op = value_op->op;
  for (const char* key : {"dtype", "batch_dims", "_output_shapes"}) record.attrs.erase(key);
  record.attrs.set(value_op->type_attr, spec_of(node.inputs[0]).dtype);
}

void FrozenVariables::write_variable(const Node& variable, NodeList& list) {
  const Tensor& value = values_.at(&variable);
  const std::string key = variable_key(variable);
  const auto add = [&](std::string name, std::string op, std::vector<std::string> inputs, Attrs attrs) {
    list.nodes().push_back({.name = std::move(name),
                            .op = std::move(op),
                            .inputs = std::move(inputs),
                            .device = variable.device,
                            .attrs = std::move(attrs)});
    return list.nodes().back().name;
  };
  const auto part = [&](std::string_view name) { return list.take_name(join_path(variable.name, name)); };
  const Attrs constant{{"dtype", value.dtype()}, {"value", value}};
  if (!stateful_.contains(key)) {
    add(variable.name, "Const", {}, constant);
    note_frozen_variable(list.nodes().back().attrs, variable);
    return;
  }
  const auto [handle, is_first] = handles_.try_emplace(key, variable.name);
  if (!is_first && !is_ref(variable.output())) {
    add(variable.name, "Identity", {handle->second}, {{"T", DType::resource}});
    return;
  }
  const std::string saved = add(part("value"), "Const", {}, constant);
  const std::string name = part("variable");
  add(name, variable.op, {},
      {{"dtype", value.dtype()}, {"shape", gradient_spec(variable.output()).shape}, {"shared_name", name}});
  note_frozen_variable(list.nodes().back().attrs, variable);
  if (is_ref(variable.output())) {
    add(variable.name, "Assign", {name, saved}, {{"T", value.dtype()}, {"validate_shape", false}});
  } else {
    const std::string reset = add(part("reset"), "AssignVariableOp", {name, saved}, {{"dtype", value.dtype()}});
    add(variable.name, "Identity", {name, "^" + reset}, {{"T", DType::resource}});
  }
}

}  // namespace gradscope
