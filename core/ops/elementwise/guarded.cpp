#include <cmath>

#include "core/ops/elementwise/define.h"

// Ops for products and quotients that give 0 when a chosen operand is 0, even if the other is infinite or NaN.
namespace gradscope::ops {
namespace {

/// Tests where `x · f(y)` is differentiable in x. That is everywhere except where x is 0 and y is outside f's domain.
Output has_slope_in_x(const Backward& b, Output y_is_in_domain) {
  return logical_or(b.scope, y_is_in_domain, not_equal(b.scope, b.input(0), 0));
}

}  // namespace

void define_guarded_ops(Registry& registry) {
  binary_op(registry, "DivNoNan", "x / y, or 0 where y is 0.", kFloats)
      .formula("$0 / $1")
      .kernel(for_floats([](auto x, auto y) { return y == 0 ? 0 : x / y; }))
      .gradient([](const Backward& b) { return div_no_nan(b.scope, b.dy(), b.input(1)); },
                [](const Backward& b) { return neg(b.scope, div_no_nan(b.scope, chain(b, b.output()), b.input(1))); });

  binary_op(registry, "MulNoNan", "x · y, or 0 where y is 0.", kFloats)
      .category(Category::multiplication)
      .formula("$0 · $1")
      .kernel(for_floats([](auto x, auto y) { return y == 0 ? 0 : x * y; }))
      .gradient([](const Backward& b) { return guarded_product(b.scope, b.dy(), b.input(1)); },
                [](const Backward& b) { return guarded_product(b.scope, b.input(0), b.dy()); });

  binary_op(registry, "Xlogy", "x · ln y, or 0 where x is 0.", kFloats)
      .kernel(for_floats([](auto x, auto y) { return x == 0 ? 0 : x * std::log(y); }))
      .gradient(
          [](const Backward& b) {
            const Output has_slope = has_slope_in_x(b, greater(b.scope, b.input(1), 0));
            return chain(b, log(b.scope, select_v2(b.scope, has_slope, b.input(1), 1)));
          },
          [](const Backward& b) { return chain(b, xdivy(b.scope, b.input(0), b.input(1))); });

  binary_op(registry, "Xdivy", "x / y, or 0 where x is 0.", kFloats)
      .formula("$0 / $1")
      .kernel(for_floats([](auto x, auto y) { return x == 0 ? 0 : x / y; }))
      .gradient(
          [](const Backward& b) {
            const Output has_slope = has_slope_in_x(b, not_equal(b.scope, b.input(1), 0));
            return xdivy(b.scope, select_v2(b.scope, has_slope, b.dy(), 0), b.input(1));
          },
          [](const Backward& b) { return neg(b.scope, chain(b, xdivy(b.scope, b.output(), b.input(1)))); });
}

}  // namespace gradscope::ops
