#include "core/runtime/simplify.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/base/variable.h"
#include "core/graph/decomposition.h"
#include "core/graph/shared_nodes.h"
#include "core/runtime/dead_steps.h"
#include "core/runtime/step.h"

namespace gradscope {
namespace {

/// A folded constant lives as long as its plan, so it may be larger than its inputs by at most this many elements.
constexpr int64_t kMaxFoldedElements = 1 << 14;
/// The most elements in all the folded constants larger than `kMaxFoldedElements`. None is freed until the pass ends.
constexpr int64_t kFoldingBudget = 1 << 24;

bool is_fully_known(const Spec& spec) {
  if (spec.dtype == DType::resource) return spec.held_shape.is_known();
  return kValues.contains(spec.dtype) && spec.shape.is_known();
}

class Simplifier {
 public:
  Simplifier(Plan& plan, std::span<const Spec> inputs, SessionState& state)
      : plan_(plan), state_(state), specs_(plan.specs) {
    specs_.resize(plan.constants.size());
    for (size_t slot = 0; slot < specs_.size(); ++slot) {
      if (plan.constants[slot]) specs_[slot] = invariant_spec(plan.constants[slot]);
    }
    for (size_t i = 0; i < inputs.size(); ++i) specs_[plan.inputs[i]] = inputs[i];
    substitutes_.resize(specs_.size());
    std::iota(substitutes_.begin(), substitutes_.end(), 0);
  }

  void run() {
    for (Step& step : std::exchange(plan_.steps, {})) {
      substitute(step.inputs);
      if (!step.action && step.node->def->effect == Effect::variable) continue;
      if (bypass_aliases(step)) continue;
      infer(step);
      add(std::move(step));
    }
    substitute(plan_.results);
  }

 private:
  /// Adds the steps that an op's decomposition asks for.
  class StepBuilder final : public Decomposition {
   public:
    StepBuilder(Simplifier& owner, const Step& step) : Decomposition(*step.node, step.inputs), owner_(owner) {}

    Spec spec(Value value) const override { return owner_.specs_[value]; }
    Value constant(Tensor tensor) override { return owner_.track_slot(owner_.plan_.add_constant(std::move(tensor))); }
    Value op(std::string_view name, std::initializer_list<Value> operands) override {
      Step step{.node = &owner_.plan_.add_node(node(), builtin_ops().get(name)), .inputs = operands};
      const Slot result = step.outputs.emplace_back(owner_.track_slot(owner_.plan_.add_computed({})));
      owner_.infer(step);
      owner_.add(std::move(step));
      return owner_.substitutes_[result];
    }

   private:
    Simplifier& owner_;
  };

  /// Adds a new slot to `substitutes_`, as its own substitute, and returns the slot.
  Slot track_slot(Slot slot) { return substitutes_.emplace_back(slot); }

  void add(Step step) {
    const bool is_pure = step.has_static_shapes && step.node->def->effect == Effect::pure;
    if (is_pure && (fold(step) || bypass_view(step) || decompose(step) || merge_with_equal(step))) return;
    plan_.steps.push_back(std::move(step));
  }

  bool decompose(const Step& step) {
    const DecompositionRule rule = step.node->def->decomposition;
    if (!rule || !is_removable(step)) return false;
    // Half precision would be rounded between the steps, and the op's own kernel does not do that.
    const Spec input = specs_[step.inputs[0]];
    if (input.shape.size() == 0 || !kFloats.contains(input.dtype) || kHalves.contains(input.dtype)) return false;
    StepBuilder builder(*this, step);
    const Slots results = rule(builder);
    if (results.empty()) return false;
    for (size_t i = 0; i < step.outputs.size(); ++i) substitutes_[step.outputs[i]] = results[i];
    plan_.notes.push_back({.node = step.node, .fate = Fate::dropped});
    return true;
  }

  void substitute(Slots& slots) const {
    for (Slot& slot : slots) slot = substitutes_[slot];
  }

  const Tensor* value_of(Slot slot) const {
    const Tensor& constant = plan_.constants[slot];
    return constant && !kHandles.contains(constant.dtype()) ? &constant : nullptr;
  }

  void infer(Step& step) {
    std::vector<Spec> inputs;
    std::vector<const Tensor*> values;
    for (const Slot slot : step.inputs) {
      inputs.push_back(specs_[slot]);
      values.push_back(value_of(slot));
    }
    step.checked_inputs.clear();
    if (!inputs.empty()) step.operand_dtype = inputs.back().dtype;
    step.output_specs.assign(step.outputs.size(), {});
    if (step.action) {
      step.action->infer(inputs, step.output_specs);
    } else {
      try {
        step.has_static_shapes = !apply_shape_rule(step, inputs, values).missed_values &&
                                 std::ranges::all_of(inputs, is_fully_known) &&
                                 std::ranges::all_of(step.output_specs, is_fully_known);
      } catch (const Error&) {
        for (Spec& output : step.output_specs) output = {.dtype = output.dtype};
      }
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      // Nothing is assumed of an output that may have no value, so whatever takes it stays, to fail in its turn.
      const bool may_be_absent = !step.action && step.node->def->has_optional_outputs;
      if (may_be_absent) optional_.insert(step.outputs[i]);
      specs_[step.outputs[i]] = may_be_absent ? Spec{.dtype = step.output_specs[i].dtype} : step.output_specs[i];
    }
  }

  /// Computes a step now if its inputs are constants, and makes its outputs constants. Returns whether it did.
  bool fold(Step& step) {
    const OpDef& def = *step.node->def;
    std::vector<Tensor> inputs;
    int64_t allowance = kMaxFoldedElements;
    for (const Slot slot : step.inputs) {
      if (const Tensor* value = value_of(slot)) {
        inputs.push_back(*value);
        allowance += value->size();
      } else if (def.needs_only_shapes && kValues.contains(specs_[slot].dtype)) {
        inputs.emplace_back(specs_[slot].dtype, specs_[slot].shape, nullptr);
      } else {
        return false;
      }
    }
    if (!step.inputs.empty() && def.production != Production::view && !take_from_budget(step.output_specs, allowance))
      return false;

    // A second reference keeps the kernel from overwriting what it is given.
    const std::vector<Tensor> held = inputs;
    std::vector<Tensor> outputs(step.outputs.size());
    try {
      run_step(step, state_, inputs, outputs);
    } catch (const Error&) {
      return false;
    }
    if (!std::ranges::all_of(outputs, &Tensor::operator bool)) return false;
    for (size_t i = 0; i < outputs.size(); ++i) plan_.constants[step.outputs[i]] = std::move(outputs[i]);
    plan_.notes.push_back({.node = step.node, .fate = outputs.empty() ? Fate::dropped : Fate::folded});
    return true;
  }

  /// Takes the large outputs out of the folding budget. Returns false, and takes nothing, if they do not fit.
  bool take_from_budget(const std::vector<Spec>& outputs, int64_t allowance) {
    int64_t cost = 0;
    for (const Spec& output : outputs) {
      const int64_t size = output.shape.size();
      if (size <= kMaxFoldedElements) continue;
      if (size > std::min(allowance, budget_ - cost)) return false;
      cost += size;
    }
    budget_ -= cost;
    return true;
  }

  bool bypass_aliases(const Step& step) {
    const std::vector<size_t>* outputs = step.action ? step.action->aliased_outputs() : nullptr;
    if (!outputs || std::ranges::any_of(step.inputs, [&](Slot slot) { return optional_.contains(slot); })) return false;
    for (size_t i = 0; i < step.inputs.size(); ++i) substitutes_[step.outputs[(*outputs)[i]]] = step.inputs[i];
    plan_.notes.push_back({.node = step.node, .fate = Fate::dropped});
    return true;
  }

  /// Drops a view that changes no shape, so that its users take its inputs. Returns whether it did.
  bool bypass_view(const Step& step) {
    if (step.node->def->production != Production::view) return false;
    for (size_t i = 0; i < step.outputs.size(); ++i) {
      if (step.output_specs[i].shape != specs_[step.inputs[i]].shape) return false;
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) substitutes_[step.outputs[i]] = step.inputs[i];
    plan_.notes.push_back({.node = step.node, .fate = Fate::dropped});
    return true;
  }

  bool merge_with_equal(const Step& step) {
    size_t hash = hash_op(step.node->op, step.node->attrs);
    for (const Slot slot : step.inputs) hash = hash * 31 + slot;
    const auto [entry, is_new] = step_with_hash_.try_emplace(hash, plan_.steps.size());
    if (is_new) return false;
    const Step& earlier = plan_.steps[entry->second];
    if (earlier.node->def != step.node->def || earlier.inputs != step.inputs ||
        earlier.node->attrs != step.node->attrs) {
      return false;
    }
    for (size_t i = 0; i < step.outputs.size(); ++i) substitutes_[step.outputs[i]] = earlier.outputs[i];
    plan_.notes.push_back({.node = step.node, .fate = Fate::merged, .with = earlier.node});
    return true;
  }

  Plan& plan_;
  SessionState& state_;
  std::vector<Spec>& specs_;
  /// For each slot, the slot that later steps read instead. It is the slot itself unless its step was removed.
  Slots substitutes_;
  /// The slots that may be left without a value; see `OpDefiner::optional_outputs`.
  std::unordered_set<Slot> optional_;
  std::unordered_map<size_t, size_t> step_with_hash_;
  int64_t budget_ = kFoldingBudget;
};

}  // namespace

Spec invariant_spec(const Tensor& tensor) {
  Spec spec{.dtype = tensor.dtype(), .shape = tensor.shape()};
  if (tensor.dtype() == DType::resource) {
    spec.held_dtype = Variable::of(tensor).dtype();
    spec.held_shape = Variable::of(tensor).declared_shape();
  }
  return spec;
}

void simplify(Plan& plan, std::span<const Spec> inputs, SessionState& state) { Simplifier(plan, inputs, state).run(); }

}  // namespace gradscope
