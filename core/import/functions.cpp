#include "core/import/functions.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/base/limits.h"
#include "core/graph/loop_shapes.h"
#include "core/graph/variables.h"
#include "core/import/declared.h"
#include "core/import/function_attrs.h"

namespace gradscope {
namespace {

/// Turns a FunctionDef's spelling of a tensor, `arg` or `node:output:index`, into that of a GraphDef.
class TensorNameConverter {
 public:
  TensorNameConverter(Graph& graph, const FunctionLibrary& library, size_t& listed_tensors)
      : graph_(graph), library_(library), listed_tensors_(listed_tensors) {}

  void add_param(const std::string& local_name, std::vector<std::string> full_names) {
    named_[local_name] = {.full_names = std::move(full_names)};
  }

  void add_node(const std::string& local_name, const NodeRecord& record) {
    named_[local_name] = {.full_names = {record.name}, .record = &record};
  }

  /// Returns the GraphDef name of the tensor, or one name for each tensor if `spelling` refers to a whole list.
  std::vector<std::string> operator()(std::string_view spelling) {
    const bool is_control = spelling.starts_with('^');
    std::vector<std::string> tensors = respell(spelling.substr(is_control ? 1 : 0));
    if (tensors.size() > 1) listed_tensors_ += tensors.size();
    if (listed_tensors_ > limits::kNodes) {
      fail(Code::resource_exhausted, "The lists in the file's functions have more than ", limits::kNodes,
           " tensors, which is the limit.");
    }
    for (std::string& tensor : tensors) tensor.insert(0, is_control ? "^" : "");
    return tensors;
  }

  /// Stores the FunctionDef's output names on the nodes of unknown ops, so that the function can be exported again.
  void note_output_names() {
    for (const auto& [local_name, source] : named_) {
      if (source.spellings.empty()) continue;
      Node& node = graph_.edit(graph_.node(source.full_names[0]));
      node.file->output_names.resize(node.outputs.size());
      for (const auto& [position, spelling] : source.spellings) {
        if (position < node.outputs.size()) node.file->output_names[position] = spelling;
      }
    }
  }

 private:
  struct Named {
    /// This holds exactly one name, except for a param that is a list.
    std::vector<std::string> full_names;
    const NodeRecord* record = nullptr;
    /// For an unknown op, this lists the names of its outputs in order of first use.
    std::vector<std::string> seen;
    std::map<size_t, std::string> spellings;
  };

  /// A range is the run of a node's outputs that one name in its signature covers.
  struct Range {
    size_t first = 0;
    size_t count = 1;
  };

  std::vector<std::string> respell(std::string_view spelling) {
    const size_t colon = spelling.find(':');
    const auto found = named_.find(std::string(spelling.substr(0, colon)));
    // No node can have this name, so the input is reported as missing.
    const std::string missing = cat("<", spelling, ">");
    if (found == named_.end()) return {missing};
    Named& source = found->second;
    if (colon == std::string_view::npos) return source.full_names;
    if (!source.record) {
      const auto index = static_cast<size_t>(split_output_name(spelling).second);
      return {index < source.full_names.size() ? source.full_names[index] : missing};
    }

    const auto [output, index] = split_output_name(spelling.substr(colon + 1));
    const Range range = range_of(source, output);
    const bool is_whole = output.size() == spelling.size() - colon - 1;
    std::vector<std::string> tensors(is_whole ? range.count : 1);
    for (size_t i = 0; i < tensors.size(); ++i) {
      const size_t offset = static_cast<size_t>(index) + i;
      const size_t position = range.first + offset;
      if (!graph_.ops().find(source.record->op)) source.spellings[position] = cat(output, ":", offset);
      tensors[i] = position == 0 ? source.full_names[0] : cat(source.full_names[0], ":", position);
    }
    return tensors;
  }

  Range range_of(Named& source, std::string_view output) const {
    Range range;
    if (const OpDef* def = graph_.ops().find(source.record->op)) {
      const auto argument = std::ranges::find(def->outputs, output, &ArgDef::name);
      const bool is_list = argument != def->outputs.end() && argument->is_list();
      if (argument == def->outputs.begin() && !is_list) return range;
      Node stub;
      stub.def = def;
      stub.attrs = source.record->attrs;
      range.first = declared_dtypes({def->outputs.begin(), argument}, stub).size();
      if (is_list) range.count = declared_dtypes({*argument}, stub).size();
    } else if (const FunctionRecord* function = library_.find(source.record->op)) {
      for (const FunctionRecord::Result& result : function->results) {
        range.count = FunctionAttrs(*function, source.record->attrs).count(result.list_attr);
        if (result.name == output) break;
        range.first += range.count;
      }
    } else {
      if (std::ranges::count(source.seen, output) == 0) source.seen.emplace_back(output);
      range.first = static_cast<size_t>(std::ranges::find(source.seen, output) - source.seen.begin());
    }
    return range;
  }

  Graph& graph_;
  const FunctionLibrary& library_;
  size_t& listed_tensors_;
  std::map<std::string, Named> named_;
};

}  // namespace

FunctionLibrary::FunctionLibrary(Graph& graph, std::vector<FunctionRecord> functions, ImportNodes import_nodes)
    : graph_(graph), import_nodes_(std::move(import_nodes)) {
  for (FunctionRecord& function : functions) functions_[std::string(function.name)] = std::move(function);
}

const FunctionRecord* FunctionLibrary::find(std::string_view name) const {
  const auto found = functions_.find(name);
  return found == functions_.end() ? nullptr : &found->second;
}

const FunctionRecord& FunctionLibrary::function_to_copy(const std::string& name) const {
  const FunctionRecord* function = find(name);
  require(function != nullptr, "its function '", name, "' is not in the file");
  require(std::ranges::count(being_copied_, function) == 0, "its function '", name, "' calls itself");
  return *function;
}

/// Returns the number of nodes in a copy of the function, including nested copies. Counting stops just past the node
/// limit, and a recursive function is counted once.
size_t FunctionLibrary::expanded_size(const FunctionRecord& function, int depth) {
  const auto [known, is_new] = expanded_sizes_.try_emplace(&function, 0);
  if (!is_new || depth > limits::kNesting) return known->second;
  size_t size = function.nodes.size();
  const auto add = [&](std::string_view name) {
    if (const FunctionRecord* inner = find(name))
      size = std::min(size + expanded_size(*inner, depth + 1), limits::kNodes + 1);
  };
  for (const NodeRecord& node : function.nodes) {
    add(node.op);
    for (const auto& [key, attr] : node.attrs) {
      if (const auto* reference = attr.get_if<Opaque>()) std::ranges::for_each(function_names(*reference), add);
    }
  }
  return known->second = size;
}

std::shared_ptr<Body> FunctionLibrary::instantiate(const FunctionRecord& function, const Node& owner,
                                                   const std::string& role, const std::vector<Spec>& arguments,
                                                   const Attrs& given) {
  const FunctionAttrs attrs(function, given);
  int64_t param_count = 0;
  for (const FunctionRecord::Param& param : function.params)
    param_count += static_cast<int64_t>(attrs.count(param.list_attr));
  require(param_count == std::ssize(arguments), "its function '", function.name, "' takes ", param_count,
          " inputs, not ", arguments.size());
  // Node ids also count copies that were rolled back, so this check bounds the work of inferring nested loops too.
  if (graph_.next_id() + expanded_size(function, 0) > limits::kNodes) {
    owner.refuse(Code::resource_exhausted, "its function '", function.name, "' takes the graph past the limit of ",
                 limits::kNodes, " nodes, since each call gets a copy");
  }
  const Scope around = owner.inside ? graph_.root().inside(*owner.inside) : graph_.root();
  BodyBuilder builder(around, role, body_path(owner.name, role));
  builder.body().function = function.name;

  TensorNameConverter respell(graph_, *this, listed_tensors_);
  for (const FunctionRecord::Param& param : function.params) {
    std::vector<std::string> names(attrs.count(param.list_attr));
    for (std::string& name : names) {
      const size_t i = builder.body().params.size();
      const bool takes_ref = param.is_ref && role != "gradient" && is_ref(owner.inputs[first_operand(owner) + i]);
      name = builder.add_param(arguments[i], param.name, takes_ref).node->name;
    }
    respell.add_param(param.name, std::move(names));
  }
  std::vector<NodeRecord> records = function.nodes;
  for (NodeRecord& record : records) {
    attrs.fill_in(record.attrs);
    attrs.fill_in(record.function_attrs);
    const std::string local_name = record.name;
    record.name = graph_.names().take_unique(join_path(builder.body().path, local_name));
    respell.add_node(local_name, record);
  }
  for (NodeRecord& record : records) {
    for (const std::string& input : std::exchange(record.inputs, {})) {
      std::ranges::move(respell(input), std::back_inserter(record.inputs));
    }
  }
  std::vector<std::pair<std::string, DType>> sources;
  for (const FunctionRecord::Result& result : function.results) {
    std::vector<std::string> tensors = respell(result.source);
    require(tensors.size() == attrs.count(result.list_attr), "its function '", function.name, "' gives ",
            tensors.size(), " tensors as '", result.name, "', not ", attrs.count(result.list_attr));
    for (std::string& tensor : tensors) sources.emplace_back(std::move(tensor), result.dtype);
  }
  std::vector<std::string> effects;
  for (const std::string& effect : function.effects) std::ranges::move(respell(effect), std::back_inserter(effects));

  being_copied_.push_back(&function);
  import_nodes_(std::move(records), builder.body());
  being_copied_.pop_back();

  Outputs results;
  for (const auto& [spelling, dtype] : sources) {
    const auto [name, index] = split_output_name(spelling);
    Node& source = graph_.edit(graph_.node(name));
    // An unknown op has only the outputs that are referred to.
    if (!source.unsupported.empty() && index == std::ssize(source.outputs)) source.outputs.emplace_back();
    results.push_back(source.output(index));
    if (!source.unsupported.empty() && dtype != DType::unknown)
      source.outputs[static_cast<size_t>(index)].dtype = dtype;
  }
  respell.note_output_names();
  for (const std::string& effect : effects) builder.body().effects.push_back(&graph_.node(effect));
  return builder.finish(results);
}

void FunctionLibrary::attach(Node& owner, const Attrs& function_attrs) {
  Graph::Transaction transaction(graph_);
  std::vector<Spec> arguments;
  for (const Output input : std::span(owner.inputs).subspan(first_operand(owner))) arguments.push_back(input.spec());

  const auto copy_of = [&](const std::string& role, const std::vector<Spec>& specs) {
    const FunctionRecord& function = function_to_copy(owner.attr<Opaque>(role).summary);
    return instantiate(function, owner, role, specs, attrs_given_to(function_attrs, role, 0));
  };
  Bodies bodies;
  if (owner.def->control == Control::loop) {
    bodies = build_loop_bodies(graph_, owner.name, arguments, [&](const std::vector<Spec>& assumed) {
      return Bodies{copy_of("cond", assumed), copy_of("body", assumed)};
    });
  } else if (is_case(owner)) {
    for (const std::string& name : function_names(owner.attr<Opaque>("branches"))) {
      const Attrs given = attrs_given_to(function_attrs, "branches", bodies.size());
      bodies.push_back(instantiate(function_to_copy(name), owner, cat("branch", bodies.size()), arguments, given));
    }
    require(!bodies.empty(), "it has no branches");
  } else if (owner.def->control == Control::branch) {
    bodies = {copy_of("then_branch", arguments), copy_of("else_branch", arguments)};
  } else if (owner.op == owner.def->name) {
    bodies = {copy_of("f", arguments)};
  } else {
    bodies = {instantiate(function_to_copy(owner.op), owner, "f", arguments, owner.attrs)};
  }
  const auto takes_ref = [](Output param) { return is_ref(param); };
  for (const auto& body : bodies) {
    require(owner.def->control != Control::branch ||
                std::ranges::equal(bodies[0]->results, body->results, {}, &Output::dtype, &Output::dtype),
            "its branches give different dtypes");
    require(std::ranges::equal(bodies[0]->params, body->params, {}, takes_ref, takes_ref),
            "its functions disagree on which inputs are variables");
  }
  try {
    attach_bodies(owner, std::move(bodies));
  } catch (const Error&) {
    owner.bodies.clear();
    throw;
  }
  transaction.commit();
}

}  // namespace gradscope
