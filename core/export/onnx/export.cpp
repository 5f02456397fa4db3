#include "core/export/onnx/export.h"

#include <algorithm>

#include "core/export/exposed_tensors.h"
#include "core/export/onnx/ops/families.h"
#include "core/export/onnx/selection.h"
#include "core/graph/bodies.h"
#include "core/graph/op_def.h"
#include "core/graph/variables.h"
#include "core/import/onnx/own_metadata.h"

namespace gradscope::onnx_export {
namespace {

/// Each further side of a branch nests one graph deeper, and protobuf readers limit that depth.
constexpr size_t kMaxSides = 24;

/// A variable is written as its value, which is right only for a read that sees no write of the same run.
void refuse_if_it_sees_a_write(const Node& node) {
  if (std::ranges::none_of(node.inputs, is_variable) || (!node.outputs.empty() && is_variable(node.output()))) return;
  for (const Node* each = &node; each; each = each->inside ? each->inside->owner : nullptr) {
    const bool repeats_a_write = each->writes && each->def->control == Control::loop;
    require(!each->follows_write && !repeats_a_write, "it reads a variable after a write, and ONNX has no variables");
  }
}

class ModelExporter {
 public:
  ModelExporter(const Graph& graph, const NamedOutputs& inputs, const NamedOutputs& outputs,
                const VariableValues& values)
      : graph_(graph), outputs_(outputs), values_(values), selection_(inputs, outputs) {
    for (const NamedOutputs* ends : {&inputs, &outputs}) {
      for (const auto& [key, tensor] : *ends) {
        require(!key.empty() && model_.names.take(key) == key, "The name '", key,
                "' is empty or is given twice; each input and output of an ONNX file needs its own");
        if (skip_calls(tensor.node->inside) || !kValues.contains(gradient_spec(tensor).dtype))
          tensor.node->refuse(Code::invalid_argument,
                              "it is a list, or lies in a loop or branch, and so cannot be an input or output; take a "
                              "result of that instead");
      }
    }
    for (const auto& [key, tensor] : inputs) add_input(key, tensor);
  }

  onnx::GraphRecord run() && {
    // Each gradient call's nodes are written together, since a call is read back as a range of nodes. Variables come
    // first, so that they get their authors' names.
    std::vector<Nodes> stages(2 + (2 * graph_.gradient_calls().size()));
    for (const Node* node : selection_.nodes()) {
      if (selection_.needs(*node) && !is_saved_values(*node))
        stages[declares_variable(*node) ? 0 : stage_of(*node)].push_back(node);
    }
    for (size_t stage = 0; stage < stages.size(); ++stage) {
      for (const Node* node : stages[stage]) write_or_note_refusal(*node, stage);
    }
    refuse_all();
    model_.current = &model_.top;
    model_.metadata.clear();
    for (const auto& [key, tensor] : outputs_) {
      model_.base = key;
      const std::string source = name_of(tensor);
      model_.top.nodes.push_back({.name = key, .op = "Identity", .inputs = {source}, .outputs = {key}});
      model_.top.outputs.push_back({.name = key, .spec = gradient_spec(tensor)});
    }
    onnx::note_gradient_calls(graph_, model_.top.metadata, [&](Output tensor) { return written_name(tensor); });
    remove_unused(model_.top);
    return std::move(model_.top);
  }

 private:
  /// Returns 1 for a node made before the first gradient call, 2 for a node of that call, 3 after it, and so on.
  size_t stage_of(const Node& node) const {
    const uint32_t id = outermost_in(nullptr, node)->id;
    size_t stage = 1;
    for (const GradientCall& call : graph_.gradient_calls())
      stage += (id >= call.first_id ? 1 : 0) + (id >= call.end_id ? 1 : 0);
    return stage;
  }

  void add_input(const std::string& key, Output tensor) {
    model_.top.inputs.push_back({.name = key, .spec = gradient_spec(tensor)});
    names_[tensor] = key;
  }

  /// Returns the tensor's ONNX name, or "" if it has not been written.
  std::string written_name(Output tensor) const {
    const auto found = names_.find(selection_.resolve(tensor));
    return found == names_.end() ? "" : found->second;
  }

  std::string name_of(Output tensor) {
    tensor = selection_.resolve(tensor);
    if (is_saved_values(*tensor.node)) return name_seen_from(tensor.node->inside, tensor.node->inputs[0]);
    std::string& name = names_[tensor];
    if (const Tensor* known = selection_.value(tensor); known && name.empty()) name = model_.constant(*known);
    if (name.empty() && param_position(tensor)) name = model_.names.take(tensor.node->name);
    return name;
  }

  /// Returns the name by which `body` refers to a tensor. For a tensor inside a branch or loop, that is the name of the
  /// sequence of its saved values.
  std::string name_seen_from(const Body* body, Output tensor) {
    const Node& producer = producer_seen_from(body, *tensor.node);
    return &producer == tensor.node ? name_of(tensor) : saved_[&producer][tensor];
  }

  void write_or_note_refusal(const Node& node, size_t stage) {
    const Body* home = skip_calls(node.inside);
    model_.current = home ? &bodies_[home] : &model_.top;
    model_.base = node.name;
    model_.metadata.clear();
    if (stage > 0 && stage % 2 == 0) {
      const bool has_origin = node.origin && !node.origin->outputs.empty();
      onnx::note_gradient_node(model_.metadata, (stage / 2) - 1, has_origin ? written_name(node.origin->output()) : "");
    } else {
      onnx::note_layers(model_.metadata, node);
    }
    try {
      require(node.unsupported.empty(), node.unsupported);
      if (declares_variable(node)) {
        write_variable(node);
      } else if (node.op == "Placeholder") {
        add_input(model_.names.take(display_name(node.output())), node.output());
      } else if (node.bodies.empty()) {
        write_op(node);
      } else {
        write_owner(node);
      }
    } catch (const Error& error) {
      refusals_[cat(node.op, ": ", std::string_view(error.what()))].push_back(&node.shown());
    }
  }

  void refuse_all() const {
    if (refusals_.empty()) return;
    std::string message =
        "The outputs need nodes that cannot be written as ONNX. Replace them, or make their results inputs.";
    for (const auto& [reason, nodes] : refusals_) {
      for (const char* before = "\n  '"; const Node* node : nodes)
        message += cat(std::exchange(before, ", '"), node->name, "'");
      message += cat(" (", reason, ")");
    }
    throw Error(Code::unimplemented, message, refusals_.begin()->second[0]->name);
  }

  void write_variable(const Node& node) {
    const auto found = std::ranges::find(values_, node.output(), &VariableValues::value_type::first);
    require(found != values_.end(), "it has no value; give a session in which it has one");
    const std::string& name = names_[node.output()] =
        model_.names.take(author_name(node.output()) ? *author_name(node.output()) : node.name);
    model_.top.initializers.push_back({.name = name, .value = found->second});
    model_.top.values.push_back({.name = name, .spec = spec_of(found->second)});
    onnx::note_variable(model_.top.values.back().metadata, is_trainable(node));
  }

  void write_op(const Node& node) {
    refuse_if_it_sees_a_write(node);
    Names inputs;
    for (const Output input : node.inputs) inputs.push_back(name_of(input));
    const Names results = translate(model_, selection_, node, inputs);
    for (int i = 0; const std::string& result : results) {
      // ONNX cannot infer the shape of an item of a sequence, so the result is declared.
      if (node.op.starts_with("TensorList")) declare(result, node.output(i));
      names_.try_emplace(node.output(i++), result);
    }
  }

  void declare(const std::string& name, Output tensor) const {
    if (kValues.contains(tensor.dtype())) model_.current->values.push_back({.name = name, .spec = tensor.spec()});
  }

  /// Expands a pattern that builds a sequence of the values of a tensor.
  std::string for_saved(std::string_view pattern, Output tensor, const Names& inputs = {}) {
    const DType dtype = tensor.dtype() == DType::variant ? tensor.spec().held_dtype : gradient_spec(tensor).dtype;
    require(kValues.contains(dtype), "its gradient needs the values of '", tensor, "', which is a list of lists");
    return expand(model_, pattern, inputs, {{"T", dtype}})[0];
  }

  /// Appends the tensor's current value in the body to a sequence. Sequences cannot nest, so a list is stacked first.
  std::string push_saved(const std::string& sequence, const Body& body, Output tensor) {
    const bool is_list = spec_seen_from(&body, tensor).dtype == DType::variant;
    return for_saved(is_list ? "SequenceInsert($0, stack($1, []))" : "SequenceInsert($0, $1)", tensor,
                     {sequence, name_seen_from(&body, tensor)});
  }

  void write_owner(const Node& owner) {
    Outputs outputs = owner.all_outputs();
    std::erase_if(outputs, [&](Output output) { return !selection_.needs(output); });
    const Outputs& saved = selection_.saved_by(owner);
    const Names results =
        owner.def->control == Control::loop ? write_loop(owner, outputs, saved) : write_branch(owner, outputs, saved);
    auto result = results.begin();
    for (const Output output : outputs) declare(names_[output] = *result++, output);
    for (const Output tensor : saved) saved_[&owner][tensor] = *result++;
  }

  /// Writes a While as a Loop. ONNX tests the condition after each trip and TensorFlow before it, so each ONNX trip
  /// computes the condition first and runs the body inside an If.
  Names write_loop(const Node& loop, const Outputs& outputs, const Outputs& saved) {
    const Body& body = *loop.bodies[kLoopBody];
    onnx::GraphRecord* const outer = model_.current;
    onnx::GraphRecord& trip = bodies_[loop.bodies[kLoopCond].get()];
    model_.add_parameter(trip);
    model_.add_parameter(trip);
    Names initial{"", model_.constant(Value(true).as(DType::boolean))};
    Names before;
    Names after;
    for (const Output output : outputs) {
      const auto index = static_cast<size_t>(output.index);
      initial.push_back(name_of(loop.inputs[index]));
      before.push_back(name_of(body.params[index]));
      after.push_back(name_of(body.results[index]));
      trip.inputs.push_back({.name = before.back()});
      if (kValues.contains(output.dtype())) trip.inputs.back().spec = body.params[index].spec();
    }
    for (const Output tensor : saved) {
      model_.current = outer;
      initial.push_back(for_saved("empty()", tensor));
      before.push_back(model_.add_parameter(trip));
      model_.current = &bodies_[&body];
      after.push_back(push_saved(before.back(), body, tensor));
    }
    model_.current = &trip;
    const std::string test = truth_of(loop.bodies[kLoopCond]->results[0]);
    onnx::GraphRecord unchanged;
    Names results =
        model_.add("If", {test},
                   {model_.close("then_branch", bodies_[&body], after), model_.close("else_branch", unchanged, before)},
                   after.size());
    results.insert(results.begin(), test);
    model_.current = outer;
    return model_.add("Loop", initial, {model_.close("body", trip, results)}, after.size());
  }

  std::string truth_of(Output predicate) {
    std::string name = name_of(predicate);
    if (predicate.dtype() == DType::boolean && predicate.shape().rank() == 0) return name;
    require(predicate.shape().rank() <= 0, "its condition is no scalar");
    return expand(model_, "scalar(Cast<to=9>($0))", {name}, {})[0];
  }

  /// A branch with more than two sides becomes an If in the else of an If.
  Names write_branch(const Node& branch, const Outputs& outputs, const Outputs& saved, size_t side = 0) {
    onnx::GraphRecord* const outer = model_.current;
    const auto results_of = [&](size_t which) {
      const Body& body = *branch.bodies[which];
      model_.current = &bodies_[&body];
      Names results;
      for (const Output output : outputs) results.push_back(name_of(body.results[static_cast<size_t>(output.index)]));
      for (const Output tensor : saved) {
        const std::string none = for_saved("empty()", tensor);
        results.push_back(is_within(tensor.node->inside, &body) ? push_saved(none, body, tensor) : none);
      }
      return results;
    };
    require(branch.bodies.size() > 1 && branch.bodies.size() <= kMaxSides, "it has ", branch.bodies.size(),
            " branches, and not from 2 to ", kMaxSides);
    const std::string test =
        is_case(branch) ? expand(model_, cat("Equal(i64($0), #", side, ")"), {name_of(branch.inputs[0])}, {})[0]
                        : truth_of(branch.inputs[0]);
    const Names first = results_of(side);
    Attributes sides{model_.close("then_branch", *model_.current, first)};
    onnx::GraphRecord others;
    model_.current = &others;
    const Names second =
        side + 2 == branch.bodies.size() ? results_of(side + 1) : write_branch(branch, outputs, saved, side + 1);
    sides.push_back(model_.close("else_branch", *model_.current, second));
    model_.current = outer;
    return model_.add("If", {test}, std::move(sides), first.size());
  }

  const Graph& graph_;
  const NamedOutputs& outputs_;
  const VariableValues& values_;
  Selection selection_;
  ModelBuilder model_;
  std::map<const Body*, onnx::GraphRecord> bodies_;
  std::unordered_map<Output, std::string> names_;
  /// For each branch or loop, this names the sequences that hold the saved values of its inner tensors.
  std::map<const Node*, std::unordered_map<Output, std::string>> saved_;
  /// Groups the nodes that cannot be written by their op and the reason.
  std::map<std::string, Nodes> refusals_;
};

}  // namespace

onnx::GraphRecord export_model(const Graph& graph, const NamedOutputs& inputs, const NamedOutputs& outputs,
                               const VariableValues& values) {
  require(!outputs.empty(), "An ONNX file needs at least one output");
  return ModelExporter(graph, inputs, outputs, values).run();
}

bool can_export(std::string_view op) {
  return find_entry(op) || op == "Const" || op == "Placeholder" || op == "VariableV2" || op == "VarHandleOp";
}

}  // namespace gradscope::onnx_export
