#pragma once

#include "core/graph/backward.h"

// What gradient rules and the gradient builder share. Each uses known shapes where it can, to keep graphs small.
namespace gradscope::ops {

/// The sizes of `x`, or of the variable that it is the handle of: a constant if they are known.
Output shape_of(const Scope& scope, Output x, DType dtype = DType::int32);
/// `value` under the shape of `like`; `value` itself if it is known to have it.
Output reshape_like(const Scope& scope, Output value, Output like);
/// Sums `dy`, which has the shape that all `operands` broadcast to, back to the shape of `operands[which]`.
Output unbroadcast(const Scope& scope, Output dy, const Outputs& operands, size_t which);

}  // namespace gradscope::ops
