#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Returns what a plan may assume of a tensor in every run. For a variable that is its declared shape, since the shape
/// of its value can change.
Spec invariant_spec(const Tensor& tensor);

/// Specialises a plan to the shapes of its inputs. It runs shape rules ahead of time, folds constants, decomposes ops,
/// merges equal steps, and drops steps that do nothing. A step that would fail stays, so that the run reports the error
/// at the same point. Fills in `plan.specs`.
void simplify(Plan& plan, std::span<const Spec> inputs, SessionState& state);

}  // namespace gradscope
