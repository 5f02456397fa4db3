#include "core/runtime/lower.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/variable.h"
#include "core/graph/bodies.h"
#include "core/graph/variables.h"
#include "core/runtime/control_flow.h"
#include "core/runtime/session_state.h"
#include "core/runtime/write_counts.h"

namespace gradscope {
namespace {

class ReadVariable final : public Action {
  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    outputs[0] = Variable::of(inputs[0]).read();
  }
  void infer(std::span<const Spec> inputs, std::span<Spec> outputs) const override {
    outputs[0] = {.dtype = inputs[0].held_dtype, .shape = inputs[0].held_shape};
  }
};

/// Keeps a variable's present value, for a reader that runs after a write which it must not see.
class Snapshot final : public Action {
  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    outputs[0] = Variable::of(inputs[0]).fork();
  }
  void infer(std::span<const Spec> inputs, std::span<Spec> outputs) const override { outputs[0] = inputs[0]; }
};

/// The step of a call, of one of its params, or of a `_SavedValues` node: each input becomes an output, unchanged.
class Alias final : public Action {
 public:
  explicit Alias(std::vector<size_t> outputs) : outputs_(std::move(outputs)) {}

  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    for (size_t i = 0; i < inputs.size(); ++i) outputs[outputs_[i]] = std::move(inputs[i]);
  }
  bool gives_node_outputs() const override { return true; }
  const std::vector<size_t>* aliased_outputs() const override { return &outputs_; }

 private:
  std::vector<size_t> outputs_;
};

class Lowering {
 public:
  Lowering(const Request& request, const PrunedGraph& pruned, SessionState& state,
           const std::vector<SharedVariable>& shared)
      : pruned_(pruned), state_(state), body_(request.body) {
    for (const Output input : request.inputs) {
      plan_.inputs.push_back(slots_[input] = plan_.add_slot());
      if (!body_ && declares_variable(*input.node)) handles_[variable_key(*input.node)] = plan_.inputs.back();
    }
    for (const SharedVariable& variable : shared) {
      const Slot handle = plan_.inputs.emplace_back(plan_.add_slot());
      for (const size_t input : variable.inputs) slots_[request.inputs[input]] = handle;
      if (!variable.key.empty()) handles_[variable.key] = handle;
      if (variable.has_snapshot) input_snapshots_[handle] = plan_.inputs.emplace_back(plan_.add_slot());
    }
    for (const Node* node : pruned.order()) add_node(*node);
    for (const Output fetch : request.fetches) {
      // A body gives back the handles that it passes through.
      const bool gives_handle = body_ && (fetch.dtype() == DType::resource || param_position(fetch));
      const Slot slot = slots_[fetch];
      plan_.results.push_back(holds_variable(fetch) && !gives_handle ? read(*fetch.node, slot, writes_seen_[fetch.node])
                                                                     : slot);
    }
  }

  /// Inserts each snapshot before its write, and returns the plan.
  Plan finish() && {
    std::vector<Step> steps;
    auto snapshot = snapshots_.begin();
    for (size_t position = 0; position < plan_.steps.size(); ++position) {
      for (; snapshot != snapshots_.end() && snapshot->first.first == position; ++snapshot) {
        steps.push_back({.node = plan_.steps[position].node,
                         .action = std::make_shared<Snapshot>(),
                         .inputs = {snapshot->first.second},
                         .outputs = {snapshot->second}});
      }
      steps.push_back(std::move(plan_.steps[position]));
    }
    plan_.steps = std::move(steps);
    return std::move(plan_);
  }

 private:
  Slot handle_of(const Node& variable) {
    const Tensor& handle = state_.variable(variable);
    const auto [entry, is_new] = handles_.try_emplace(variable_key(variable));
    if (is_new) entry->second = plan_.add_slot(handle);
    return entry->second;
  }

  /// Whether the tensor's slot holds a variable's handle. For a tensor in a branch or loop, it holds a list of values.
  bool holds_variable(Output tensor) const {
    return is_variable(tensor) && &producer_seen_from(body_, *tensor.node) == tensor.node;
  }

  /// Returns the slot to read a variable from, for a node that depends on the writes in `seen`. That is the variable
  /// itself if the node sees every write so far, and otherwise a snapshot from just before the first write it misses.
  Slot version_seen(Slot variable, const WriteCounts& seen) {
    const std::vector<size_t>& writes = writes_[variable];
    const size_t count = seen[variable];
    if (const auto before = input_snapshots_.find(variable); count == 0 && before != input_snapshots_.end())
      return before->second;
    if (count == writes.size()) return variable;
    const auto [entry, is_new] = snapshots_.try_emplace({writes[count], variable});
    if (is_new) entry->second = plan_.add_slot();
    return entry->second;
  }

  Slot read(const Node& reader, Slot variable, const WriteCounts& seen) {
    const Slot source = version_seen(variable, seen);
    const Slot value = plan_.add_slot();
    plan_.steps.push_back({.node = &reader, .action = read_, .inputs = {source}, .outputs = {value}});
    return value;
  }

  /// Returns the slot of an input that is taken as a value. For a VariableV2, it adds a step that reads the value.
  Slot value_of(const Node& reader, Output input, const WriteCounts& seen) {
    return is_ref(input) && holds_variable(input) ? read(reader, slots_[input], seen) : slots_[input];
  }

  void add_aliases(Step& step, const WriteCounts& seen) {
    const Node& node = *step.node;
    std::vector<size_t> outputs;
    for (const Output output : node.all_outputs()) {
      if (is_call(node) && !pruned_.is_used(output)) continue;
      const Output source = across_boundary(output);
      outputs.push_back(static_cast<size_t>(output.index));
      step.inputs.push_back(is_variable(output) ? version_seen(slots_[source], seen) : value_of(node, source, seen));
      if (is_variable(output)) slots_.try_emplace(output, slots_[source]);
    }
    step.action = std::make_shared<Alias>(std::move(outputs));
  }

  /// Sets the step's inputs and, for a branch or loop, its action. Returns the variables that the node writes.
  Slots add_inputs(Step& step, const WriteCounts& seen) {
    const Node& node = *step.node;
    const std::vector<VariableUse> uses = variables_used(node);
    const auto slot_of = [&](const VariableUse& use) {
      return use.input ? slots_[node.inputs[*use.input]] : handle_of(*use.declaration);
    };
    Slots written;
    for (const VariableUse& use : uses) {
      if (use.is_written && std::ranges::count(written, slot_of(use)) == 0) written.push_back(slot_of(use));
    }
    // A write goes to the variable itself, and never to a snapshot.
    const auto handle_to_pass = [&](Slot slot) {
      return std::ranges::count(written, slot) > 0 ? slot : version_seen(slot, seen);
    };
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Output input = node.inputs[i];
      step.inputs.push_back(takes_variable(node, i) ? handle_to_pass(slots_[input]) : value_of(node, input, seen));
    }
    if (node.bodies.empty()) return written;

    std::map<Slot, SharedVariable> by_slot;
    for (const VariableUse& use : uses) {
      SharedVariable& variable = by_slot[slot_of(use)];
      if (use.input) variable.inputs.push_back(*use.input - first_operand(node));
      if (use.declaration) variable.key = variable_key(*use.declaration);
    }
    std::vector<SharedVariable> shared;
    for (auto& [slot, variable] : by_slot) {
      step.inputs.push_back(handle_to_pass(slot));
      variable.has_snapshot = version_seen(slot, seen) != step.inputs.back();
      if (variable.has_snapshot) step.inputs.push_back(version_seen(slot, seen));
      shared.push_back(std::move(variable));
    }
    step.action = control_flow_action(node, pruned_, shared);
    return written;
  }

  void add_outputs(Step& step) {
    const Node& node = *step.node;
    for (const Output output : node.all_outputs()) {
      Slot slot = step.outputs.emplace_back(plan_.add_slot());
      // A handle that is merely passed on keeps its slot, because that slot identifies the variable.
      if (const Output source = is_variable(output) && !is_call(node) ? passed_from(output) : Output()) {
        slot = slots_[source];
      }
      slots_.try_emplace(output, declares_variable(node) ? handle_of(node) : slot);
    }
    for (const Output saved : pruned_.saved_by(node)) step.outputs.push_back(slots_[saved] = plan_.add_slot());
  }

  void add_node(const Node& node) {
    WriteCounts seen;
    for (const Node* dependency : pruned_.dependencies(node)) {
      if (const auto found = writes_seen_.find(dependency); found != writes_seen_.end())
        seen = seen.merged_with(found->second);
    }

    Step step{.node = &node};
    Slots written;
    if (declares_variable(node)) {
      step.inputs.push_back(handle_of(node));
    } else if (is_call(node) || (!node.outputs.empty() && across_boundary(node.output()))) {
      add_aliases(step, seen);
    } else if (node.unsupported.empty()) {
      written = add_inputs(step, seen);
    }
    add_outputs(step);

    for (const Slot variable : written) {
      writes_[variable].push_back(plan_.steps.size());
      seen = seen.with(variable, writes_[variable].size());
    }
    if (!seen.empty()) writes_seen_[&node] = seen;
    plan_.steps.push_back(std::move(step));
  }

  const PrunedGraph& pruned_;
  SessionState& state_;
  const Body* body_;
  Plan plan_;
  std::shared_ptr<Action> read_ = std::make_shared<ReadVariable>();
  std::unordered_map<Output, Slot> slots_;
  /// The slot of each variable's handle, by `variable_key`. That slot identifies the variable throughout this class.
  std::map<std::string, Slot> handles_;
  /// For each node, the writes that it depends on or does itself. A node with no such write has no entry.
  std::unordered_map<const Node*, WriteCounts> writes_seen_;
  /// The positions of the steps that write each variable.
  std::map<Slot, std::vector<size_t>> writes_;
  /// The slot of each snapshot, by the position of the write that it precedes and by its variable.
  std::map<std::pair<size_t, Slot>, Slot> snapshots_;
  /// For a body, the slots of the snapshots that its owner passes in, by variable.
  std::map<Slot, Slot> input_snapshots_;
};

}  // namespace

Plan lower(const Request& request, const PrunedGraph& pruned, SessionState& state,
           const std::vector<SharedVariable>& shared) {
  return Lowering(request, pruned, state, shared).finish();
}

}  // namespace gradscope
