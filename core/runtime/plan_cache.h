#pragma once

#include <list>

#include "core/runtime/executor.h"

namespace gradscope {

/// A plain plan, and the optimised plans made from it for the input shapes that it has met.
class PlanCache {
 public:
  explicit PlanCache(Plan plain) : plain_(std::move(plain)) {}

  /// Takes from `inputs`.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results);

 private:
  struct Specialised {
    std::vector<Spec> inputs;
    Executor executor;
  };

  Executor& executor_for(SessionState& state, std::span<const Tensor> inputs);

  Executor plain_;
  /// The most recently used first.
  std::list<Specialised> specialised_;
  size_t misses_in_a_row_ = 0;
};

}  // namespace gradscope
