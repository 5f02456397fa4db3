#include "core/runtime/lower.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "core/base/variable.h"
#include "core/graph/bodies.h"
#include "core/runtime/nested.h"
#include "core/runtime/session_state.h"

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

/// Keeps a variable's value for a reader that runs after a write which it is not to see.
class Snapshot final : public Action {
  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    outputs[0] = Variable::of(inputs[0]).fork();
  }
  void infer(std::span<const Spec> inputs, std::span<Spec> outputs) const override { outputs[0] = inputs[0]; }
};

/// For each variable, by its handle's slot: how many of the run's writes to it a node comes after.
using WritesSeen = std::shared_ptr<const std::map<Slot, size_t>>;

/// Shares the first of them where that says it all, as it mostly does.
WritesSeen combine(const std::vector<WritesSeen>& parts) {
  if (parts.empty()) return nullptr;
  if (std::ranges::count(parts, parts[0]) == std::ssize(parts)) return parts[0];
  auto all = std::make_shared<std::map<Slot, size_t>>();
  for (const WritesSeen& part : parts) {
    for (const auto& [variable, count] : *part) (*all)[variable] = std::max((*all)[variable], count);
  }
  return all;
}

class Lowering {
 public:
  Lowering(const Request& request, const Pruned& pruned, SessionState& state) : pruned_(pruned), state_(state) {
    for (const Output input : request.inputs) {
      plan_.inputs.push_back(slots_[input] = plan_.add_slot());
      if (declares_variable(*input.node)) handles_[variable_key(*input.node)] = plan_.inputs.back();
    }
    for (const Node* node : pruned.order()) add_node(*node);
    for (const Output fetch : request.fetches) {
      const Slot slot = slots_[fetch];
      const bool gives_handle = request.body && fetch.dtype() == DType::resource;
      plan_.results.push_back(is_variable(fetch) && !gives_handle ? read(*fetch.node, slot, seen_[fetch.node]) : slot);
    }
  }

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

  /// The variable as a reader is to see it: itself, or a snapshot taken just before the first write it misses.
  Slot as_seen(Slot variable, const WritesSeen& seen) {
    const std::vector<size_t>& writes = writes_[variable];
    const size_t count = seen && seen->contains(variable) ? seen->at(variable) : 0;
    if (count == writes.size()) return variable;
    const auto [entry, is_new] = snapshots_.try_emplace({writes[count], variable});
    if (is_new) entry->second = plan_.add_slot();
    return entry->second;
  }

  Slot read(const Node& reader, Slot variable, const WritesSeen& seen) {
    const Slot source = as_seen(variable, seen);
    const Slot value = plan_.add_slot();
    plan_.steps.push_back({.node = &reader, .action = read_, .inputs = {source}, .outputs = {value}});
    return value;
  }

  void add_node(const Node& node) {
    std::vector<WritesSeen> before;
    for (const Node* dependency : pruned_.dependencies(node)) {
      if (const auto found = seen_.find(dependency); found != seen_.end()) before.push_back(found->second);
    }
    WritesSeen seen = combine(before);

    Step step{.node = &node};
    if (!node.bodies.empty()) step.action = nested_action(node, pruned_);
    Slots written;
    if (declares_variable(node)) step.inputs.push_back(handle_of(node));
    for (size_t i = 0; i < node.inputs.size() && node.unsupported.empty(); ++i) {
      const Output input = node.inputs[i];
      Slot slot = slots_[input];
      if (writes_input(node, i)) {
        written.push_back(slot);
      } else if (takes_variable(node, i)) {
        slot = as_seen(slot, seen);
      } else if (is_variable(input) && input.dtype() != DType::resource) {
        slot = read(node, slot, seen);
      }
      step.inputs.push_back(slot);
    }

    for (const Output output : node.all_outputs()) {
      step.outputs.push_back(plan_.add_slot());
      // A handle that is merely passed on keeps its slot, which is how its variable is known.
      const auto passed = is_variable(output) ? passed_input(output) : std::nullopt;
      const Slot own = declares_variable(node) ? step.inputs[0] : step.outputs.back();
      slots_.try_emplace(output, passed ? slots_[node.inputs[*passed]] : own);
    }
    if (!written.empty()) {
      auto after = std::make_shared<std::map<Slot, size_t>>(seen ? *seen : std::map<Slot, size_t>());
      for (const Slot variable : written) {
        writes_[variable].push_back(plan_.steps.size());
        (*after)[variable] = writes_[variable].size();
      }
      seen = std::move(after);
    }
    if (seen) seen_[&node] = seen;
    plan_.steps.push_back(std::move(step));
  }

  const Pruned& pruned_;
  SessionState& state_;
  Plan plan_;
  std::shared_ptr<Action> read_ = std::make_shared<ReadVariable>();
  std::unordered_map<Output, Slot> slots_;
  std::map<std::string, Slot> handles_;
  std::unordered_map<const Node*, WritesSeen> seen_;
  /// The positions of the steps that write each variable.
  std::map<Slot, std::vector<size_t>> writes_;
  /// By the position of the step that they go before, and their variable.
  std::map<std::pair<size_t, Slot>, Slot> snapshots_;
};

}  // namespace

Plan lower(const Request& request, const Pruned& pruned, SessionState& state) {
  return Lowering(request, pruned, state).finish();
}

}  // namespace gradscope
