#pragma once

// Every file that defines elementwise ops includes this header.
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/elementwise/formula.h"

namespace gradscope::ops {

/// Defines an op `y = f(x)`.
OpDefiner unary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types);
/// Defines an op `z = f(x, y)` with broadcasting. Its gradient rules return the shape of `z`, and the gradient builder
/// sums that down to each input's shape.
OpDefiner binary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types);

/// Defines a gradient op `z = dy · f′(x)` that is computed from `y = f(x)`. Both inputs have the same shape.
OpDefiner result_grad_op(Registry& registry, std::string_view name, std::string_view doc);

// The gradient rules of elementwise ops are built from the helpers below.

/// Returns `dy · slope`.
Output chain(const Backward& b, Output slope);
/// Returns `dy · factor · slope`.
Output chain(const Backward& b, Output factor, Output slope);
/// Returns `dy / divisor`.
Output dy_over(const Backward& b, Output divisor);

/// Returns `x · y`, or 0 where one factor is 0 and the other is infinite. Its derivatives follow the same rule.
Output guarded_product(const Scope& scope, Output x, Output y);
/// Returns `x · x`. Unlike the gradient of Square, its gradient never forms 2x, which can overflow.
Output times_itself(const Scope& scope, Output x);

/// The gradient rule of an input whose derivative is zero wherever it exists.
Output flat(const Backward& b);
/// The gradient rule for the `dy` input of a `result_grad_op`. The op is linear in `dy`, so the rule applies it again.
Output linear_in_second(const Backward& b);

/// The gradient rule of an op whose gradient is the `result_grad_op` named by `Grad`.
template <const Builder<2>& Grad>
Output from_result(const Backward& b) {
  return Grad(b.scope, b.output(), b.dy());
}

}  // namespace gradscope::ops
