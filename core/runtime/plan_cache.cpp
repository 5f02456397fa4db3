#include "core/runtime/plan_cache.h"

#include <algorithm>

#include "core/runtime/dead_steps.h"
#include "core/runtime/fuse.h"
#include "core/runtime/layouts.h"
#include "core/runtime/session_state.h"
#include "core/runtime/simplify.h"
#include "core/runtime/sparse_updates.h"

namespace gradscope {
namespace {

constexpr size_t kMaxSpecialised = 8;

bool fits(const Tensor& input, const Spec& spec) {
  if (input.dtype() == DType::resource) return invariant_spec(input) == spec;
  return input.dtype() == spec.dtype && input.shape() == spec.shape;
}

Plan optimize(Plan plan, std::span<const Spec> inputs, SessionState& state) {
  simplify(plan, inputs, state);
  skip_broadcasts(plan);
  choose_layouts(plan);
  drop_dead_steps(plan);
  make_updates_sparse(plan);
  fuse(plan);
  plan.specs = std::vector<Spec>();
  return plan;
}

}  // namespace

Executor& PlanCache::executor_for(SessionState& state, std::span<const Tensor> inputs) {
  if (!state.options.optimize || state.observer) return plain_;
  const auto found = std::ranges::find_if(
      specialised_, [&](const Specialised& candidate) { return std::ranges::equal(inputs, candidate.inputs, fits); });
  if (found != specialised_.end()) {
    misses_in_a_row_ = 0;
    specialised_.splice(specialised_.begin(), specialised_, found);
    return found->executor;
  }
  ++misses_in_a_row_;
  // Where shapes change with every run, optimising costs more than it saves; try again only now and then.
  if (misses_in_a_row_ > kMaxSpecialised && misses_in_a_row_ % 64 != 0) return plain_;

  std::vector<Spec> specs;
  specs.reserve(inputs.size());
  for (const Tensor& input : inputs) specs.push_back(invariant_spec(input));
  Executor executor(optimize(plain_.plan(), specs, state));
  if (specialised_.size() == kMaxSpecialised) specialised_.pop_back();
  specialised_.push_front({.inputs = std::move(specs), .executor = std::move(executor)});
  return specialised_.front().executor;
}

void PlanCache::run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results) {
  executor_for(state, inputs).run(state, inputs, results);
}

}  // namespace gradscope
