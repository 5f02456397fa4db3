#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// What a plan may assume of a tensor for as long as it lives: of a variable, only its declared shape.
Spec lasting_spec(const Tensor& tensor);

/// Specialises a plan to the shapes of its inputs: settles shape rules, folds constants, decomposes ops, merges equal
/// steps, and drops those that do nothing. A step that would fail stays, to fail in its turn. Fills in `plan.specs`.
void simplify(Plan& plan, std::span<const Spec> inputs, SessionState& state);

}  // namespace gradscope
