#pragma once

#include "core/graph/backward.h"

// Gradient rules and the gradient builder share these helpers. Each uses known shapes where it can, to keep graphs
// small.
namespace gradscope::ops {

/// Returns the elements of an integer tensor if it is a constant. After this call, that constant can no longer be fed.
std::optional<Dims> known_integers(Output x);
/// Casts `x` to int32, unless it has that dtype already.
Output as_int32(const Scope& scope, Output x);
/// Casts a narrower float to float64, for a rule whose intermediate values need more range than its result.
Output widened(const Scope& scope, Output x);
/// Casts half precision to float32, since half precision cannot hold a large count of elements exactly.
Output at_least_float32(const Scope& scope, Output x);
/// Casts `value` to the dtype of `like`, unless it has that dtype already.
Output cast_like(const Scope& scope, Output value, Output like);
/// Returns `x / y`, rounded toward zero for integers.
Output quotient(const Scope& scope, Output x, const Input& y);

/// Returns the shape of `x`, or of the variable that `x` is the handle of. A known shape becomes a constant.
Output shape_of(const Scope& scope, Output x, DType dtype = DType::int32);
/// Returns the axes of `x` as the vector [0, 1, …, rank − 1], which is a constant if the rank is known.
Output all_axes(const Scope& scope, Output x);
/// Returns the axes of `x` from the last to the first.
Output reversed_axes(const Scope& scope, Output x);
/// Reshapes `value` to the shape of `like`, unless it is known to have that shape already.
Output reshape_like(const Scope& scope, Output value, Output like);
/// Sums `dy`, which has the shape that all `operands` broadcast to, back to the shape of `operands[which]`.
Output unbroadcast(const Scope& scope, Output dy, const Outputs& operands, size_t which);

}  // namespace gradscope::ops
