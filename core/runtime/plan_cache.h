#pragma once

#include <list>

#include "core/runtime/executor.h"

namespace gradscope {

/// Holds a plain plan, and optimised copies of it for the input shapes of recent runs.
class PlanCache {
 public:
  explicit PlanCache(Plan plain) : plain_(std::move(plain)) {}

  /// Runs the plan that suits these inputs, and optimises a new one if need be. The tensors are moved out of `inputs`.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results);

 private:
  struct Specialised {
    std::vector<Spec> inputs;
    Executor executor;
  };

  Executor& executor_for(SessionState& state, std::span<const Tensor> inputs);

  Executor plain_;
  /// The optimised plans, with the most recently used first.
  std::list<Specialised> specialised_;
  size_t misses_in_a_row_ = 0;
};

}  // namespace gradscope
