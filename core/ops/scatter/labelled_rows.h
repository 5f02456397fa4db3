#pragma once

#include "core/graph/scope.h"
#include "core/graph/shape_context.h"

// The ops that take a tensor and an id for each of its rows share these helpers.
namespace gradscope::ops {

/// The shape of one row of the input `data`, which has a row for each element of the input `ids`.
Shape row_shape(const ShapeContext& c, size_t data, size_t ids);

/// The rows of `source` that `ids` name, and zeros for a negative id.
Output rows_or_zeros(const Scope& scope, Output source, Output ids);

/// Returns the number of elements of `x`, as a literal if it is known.
Input element_count(const Scope& scope, Output x);

}  // namespace gradscope::ops
