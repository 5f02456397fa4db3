#pragma once

#include "core/graph/scope.h"

// The gradients of Cumprod and the segment products share these helpers. The derivative of a product with respect to
// one element is the product of the other elements. Dividing the whole product by that element would fail at zero, so
// these gradients multiply the elements before it and after it instead, by solving a linear recurrence. They use no
// division, so their derivatives of every order are also correct at and near zero.
namespace gradscope::ops {

/// Describes the lines of elements along one axis. Each is traversed toward its end, or toward its start if `reverse`.
struct Lines {
  Input axis;
  /// The most elements that a line can have, or `kUnknown`.
  int64_t length;
  bool reverse;
};

/// Returns, for each element, the element that is `distance` further along its line. The line wraps around.
Output further_along(const Scope& scope, Output x, const Lines& lines, int64_t distance = 1);

/// Whether each element is the last of its line.
Output is_last_of_line(const Scope& scope, Output x, const Lines& lines);

/// Solves r[i] = terms[i] + factors[i] · r[i + 1] along each line. The last factor of a line must be 0.
Output solve_recurrence(const Scope& scope, Output terms, Output factors, const Lines& lines);

/// Returns `x · y`, or 0 where y is 0. Unlike MulNoNan, it also takes integers.
Output product_unless_zero(const Scope& scope, Output x, Output y);

}  // namespace gradscope::ops
