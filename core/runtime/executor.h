#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Runs one plan, any number of times. Each tensor is released at its last use, so that its buffer can be overwritten
/// in place or recycled; a buffer's reference count says whether that is safe.
class Executor {
 public:
  explicit Executor(Plan plan);

  /// Runs the plan once. The tensors are moved out of `inputs`.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results);
  const Plan& plan() const { return plan_; }

 private:
  void plan_lifetimes();
  void execute(Step& step, SessionState& state);
  void execute_observed(Step& step, SessionState& state);

  Plan plan_;
  std::vector<Tensor> slots_;
  /// The slots that no step empties, which are released at the end of a run.
  Slots released_at_end_;
  std::vector<Tensor> operands_;
};

}  // namespace gradscope
