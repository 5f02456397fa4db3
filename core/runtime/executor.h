#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Runs a plan, again and again. Each tensor is let go at its last use, so that its buffer can be overwritten in place
/// or recycled; a buffer's reference count says whether that is safe.
class Executor {
 public:
  explicit Executor(Plan plan);

  /// Takes from `inputs`.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results);
  const Plan& plan() const { return plan_; }

 private:
  void plan_lifetimes();
  void execute(Step& step, SessionState& state);
  void execute_observed(Step& step, SessionState& state);

  Plan plan_;
  std::vector<Tensor> slots_;
  /// The slots that no step empties.
  Slots left_over_;
  std::vector<Tensor> operands_;
};

}  // namespace gradscope
