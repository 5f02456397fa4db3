#include "core/runtime/fuse.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "core/kernels/promotion.h"
#include "core/runtime/dead_steps.h"
#include "core/runtime/fused_kernel.h"
#include "core/runtime/step.h"

// A removable elementwise step cannot fail and has no effect, so it may run later than it stands in the plan. The pass
// holds such steps back in open groups, one for each output shape. It closes a group, and adds it to the plan as one
// step, when a step outside the group needs one of its results or writes a variable.
namespace gradscope {
namespace {

/// The most steps in a group, which bounds the blocks that the group keeps in the cache.
constexpr size_t kMaxFusedSteps = 48;
/// The most groups that are open at once. An open group keeps its inputs alive, so this bounds the extra memory.
constexpr size_t kMaxOpenGroups = 8;

using Group = std::vector<Step>;
using Register = FusedKernel::Register;

/// Makes the one step that does the work of a group.
class GroupCompiler {
 public:
  /// `uses` is the result of `count_uses` for the whole plan.
  GroupCompiler(const Group& group, Plan& plan, const std::vector<uint32_t>& uses)
      : plan_(plan), uses_(uses), kernel_(std::make_shared<FusedKernel>(group[0].output_specs[0].shape)) {
    fused_.node = group.back().node;
    std::unordered_set<Slot> results;
    for (const Step& step : group) {
      for (const Slot input : step.inputs) {
        if (++uses_inside_[input] > 1 || results.contains(input)) continue;
        fused_.inputs.push_back(input);
        registers_[input] = kernel_->add_input(plan.specs[input]);
        if (is_half(input)) unpromoted_.insert(input);
      }
      results.insert(step.outputs[0]);
    }
    for (const Step& step : group) add(step);
  }

  Step finish() && {
    fused_.action = std::move(kernel_);
    return std::move(fused_);
  }

 private:
  bool is_half(Slot slot) const { return kHalves.contains(plan_.specs[slot].dtype); }

  void convert(ElementwiseKernel function, Register from, Register to) {
    kernel_->add_instruction(function, 0, {&from, 1}, to, false);
  }

  /// Returns the register that holds an input. Inside the group, half precision is held as float32, so such an input is
  /// promoted where it is first needed.
  Register operand_for(Slot input) {
    if (unpromoted_.erase(input) > 0) {
      const Register stored = std::exchange(registers_[input], kernel_->take_temporary());
      convert(kernels::promoting_kernel(plan_.specs[input].dtype), stored, registers_[input]);
    }
    return registers_[input];
  }

  void add(const Step& step) {
    std::vector<Register> operands(step.inputs.size());
    std::ranges::transform(step.inputs, operands.begin(), [&](Slot input) { return operand_for(input); });

    const Slot output = step.outputs[0];
    const DType dtype = plan_.specs[output].dtype;
    const bool is_needed_outside = uses_[output] > uses_inside_[output];
    if (is_needed_outside) fused_.outputs.push_back(output);
    const Register result =
        is_needed_outside && !is_half(output) ? kernel_->add_output(dtype) : kernel_->take_temporary();
    registers_[output] = result;
    const bool is_fold = !step.node->def->elementwise.float32;
    kernel_->add_instruction(elementwise_kernel_of(step), elementwise_parameter(*step.node), operands, result, is_fold);
    if (is_half(output) && is_needed_outside)
      convert(kernels::demoting_kernel(dtype), result, kernel_->add_output(dtype));
    if (uses_inside_[output] == 0) {
      kernel_->release(result);
    } else if (is_half(output)) {
      convert(kernels::rounding_kernel(dtype), result, result);
    }
    for (const Slot input : step.inputs) {
      if (--uses_inside_[input] == 0) kernel_->release(registers_[input]);
    }
    plan_.notes.push_back({.node = step.node, .fate = Fate::fused, .with = fused_.node});
  }

  Plan& plan_;
  const std::vector<uint32_t>& uses_;
  std::shared_ptr<FusedKernel> kernel_;
  Step fused_;
  /// For each slot, how many of its uses in the group are not yet compiled.
  std::unordered_map<Slot, uint32_t> uses_inside_;
  std::unordered_map<Slot, Register> registers_;
  /// The half-precision inputs that no instruction has promoted yet.
  std::unordered_set<Slot> unpromoted_;
};

class Fuser {
 public:
  explicit Fuser(Plan& plan) : plan_(plan), uses_(count_uses(plan)), is_waiting_(uses_.size()) {}

  void run() {
    for (Step& step : std::exchange(plan_.steps, {})) {
      const bool can_fuse = elementwise_kernel_of(step) && step.output_specs[0].shape.size() > 0;
      const auto is_joined = [&](const Group& group) {
        return can_fuse && shape_of(group) == step.output_specs[0].shape;
      };
      for (size_t i = groups_.size(); i-- > 0;) {
        // A group that waited past a write would hold the variable's old value, and so make the write copy it.
        if (is_joined(groups_[i]) ? groups_[i].size() == kMaxFusedSteps
                                  : step.node->writes || reads_from(step, groups_[i]))
          close(i);
      }
      if (!can_fuse) {
        plan_.steps.push_back(std::move(step));
        continue;
      }
      is_waiting_[step.outputs[0]] = true;
      const auto group = std::ranges::find_if(groups_, is_joined);
      (group == groups_.end() ? groups_.emplace_back() : *group).push_back(std::move(step));
      if (groups_.size() > kMaxOpenGroups) close(0);
    }
    while (!groups_.empty()) close(0);
  }

 private:
  static const Shape& shape_of(const Group& group) { return group[0].output_specs[0].shape; }

  bool reads_from(const Step& step, const Group& group) const {
    return std::ranges::any_of(
        step.inputs, [&](Slot input) { return is_waiting_[input] && plan_.specs[input].shape == shape_of(group); });
  }

  void close(size_t index) {
    const Group& group = groups_[index];
    plan_.steps.push_back(group.size() == 1 ? group[0] : GroupCompiler(group, plan_, uses_).finish());
    for (const Step& step : group) is_waiting_[step.outputs[0]] = false;
    groups_.erase(groups_.begin() + static_cast<ptrdiff_t>(index));
  }

  Plan& plan_;
  std::vector<uint32_t> uses_;
  /// For each slot, whether it is the result of a step in an open group.
  std::vector<bool> is_waiting_;
  /// The open groups. None reads a result of another, so they may be added to the plan in any order.
  std::vector<Group> groups_;
};

}  // namespace

void fuse(Plan& plan) { Fuser(plan).run(); }

}  // namespace gradscope
