#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// What a plan may assume of a tensor for as long as it lives: of a variable, only its declared shape.
Spec lasting_spec(const Tensor& tensor);

/// Specialises a plan to the shapes of its inputs: settles shape rules, folds constants, merges equal steps, and drops
/// those that do nothing. A step that would fail stays, to fail in its turn. Returns what is known of each slot.
std::vector<Spec> simplify(Plan& plan, std::span<const Spec> inputs, SessionState& state);

/// By slot: how many inputs of steps, and results, it is.
std::vector<uint32_t> count_uses(const Plan& plan);

/// Drops the steps whose results nothing needs, if they cannot fail.
void drop_dead_steps(Plan& plan);

/// Whether a step has no effect and, as its shapes are settled, cannot fail.
bool is_harmless(const Step& step);

}  // namespace gradscope
