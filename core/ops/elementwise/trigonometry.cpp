#include <cmath>

#include "core/ops/elementwise/define.h"
#include "core/ops/source/source.h"

// These formulas take a double for float32 too, which keeps a second copy of each function out of the wasm.
namespace gradscope::ops {
namespace {

Output one_minus_square(const Backward& b) { return sub(b.scope, 1, square(b.scope, b.input())); }

Output asin_gradient(const Backward& b) { return chain(b, rsqrt(b.scope, one_minus_square(b))); }

// ∂z/∂y = x / (x² + y²) and ∂z/∂x = −y / (x² + y²). Both operands are divided by the larger magnitude, `unit`, so that
// the squares stay in range. The result does not depend on `unit`, so `unit` needs no gradient.
Output atan2_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output height = abs(s, b.input(0));
  const Output unit = stop_gradient(s, maximum(s, height, abs(s, b.input(1))));
  const Output y = real_div(s, b.input(0), unit);
  const Output x = real_div(s, b.input(1), unit);
  const Output y_squared = square(s, y);
  const Output squares = add_v2(s, y_squared, square(s, x));
  const Output slope = real_div(s, real_div(s, b.wrt == 0 ? x : neg(s, y), squares), unit);
  return chain(b, select_v2(s, is_inf(s, unit), 0, slope));
}

void define_circular_ops(Registry& registry) {
  unary_op(registry, "Sin", "The sine of x, which is in radians.", kFloats)
      .kernel(for_floats([](double x) { return std::sin(x); }))
      .gradient([](const Backward& b) { return chain(b, cos(b.scope, b.input())); });

  unary_op(registry, "Cos", "The cosine of x, which is in radians.", kFloats)
      .kernel(for_floats([](double x) { return std::cos(x); }))
      .gradient([](const Backward& b) { return neg(b.scope, chain(b, sin(b.scope, b.input()))); });

  unary_op(registry, "Tan", "The tangent of x, which is in radians.", kFloats)
      .kernel(for_floats([](double x) { return std::tan(x); }))
      .gradient([](const Backward& b) { return dy_over(b, square(b.scope, cos(b.scope, b.input()))); });

  unary_op(registry, "Asin", "The angle in [−π/2, π/2] whose sine is x.", kFloats)
      .kernel(for_floats([](double x) { return std::asin(x); }))
      .gradient(asin_gradient);

  unary_op(registry, "Acos", "The angle in [0, π] whose cosine is x.", kFloats)
      .kernel(for_floats([](double x) { return std::acos(x); }))
      .gradient([](const Backward& b) { return neg(b.scope, asin_gradient(b)); });

  unary_op(registry, "Atan", "The angle in [−π/2, π/2] whose tangent is x.", kFloats)
      .kernel(for_floats([](double x) { return std::atan(x); }))
      .gradient([](const Backward& b) { return dy_over(b, add_v2(b.scope, times_itself(b.scope, b.input()), 1)); });

  registry.define("Atan2", "The angle of the point (x, y), in [−π, π].")
      .signature("y: T, x: T", "z: T")
      .types(kFloats)
      .shape(broadcast_shape)
      .kernel(for_floats([](double y, double x) { return std::atan2(y, x); }))
      .broadcasts()
      .gradient(atan2_gradient, atan2_gradient);
}

void define_hyperbolic_ops(Registry& registry) {
  unary_op(registry, "Sinh", "The hyperbolic sine of x.", kFloats)
      .kernel(for_floats([](double x) { return std::sinh(x); }))
      .gradient([](const Backward& b) { return chain(b, cosh(b.scope, b.input())); });

  unary_op(registry, "Cosh", "The hyperbolic cosine of x.", kFloats)
      .kernel(for_floats([](double x) { return std::cosh(x); }))
      .gradient([](const Backward& b) { return chain(b, sinh(b.scope, b.input())); });

  unary_op(registry, "Asinh", "The inverse of Sinh.", kFloats)
      .kernel(for_floats([](double x) { return std::asinh(x); }))
      .gradient([](const Backward& b) { return dy_over(b, cosh(b.scope, b.output())); });

  unary_op(registry, "Acosh", "The inverse of Cosh that is not negative.", kFloats)
      .kernel(for_floats([](double x) { return std::acosh(x); }))
      .gradient([](const Backward& b) { return dy_over(b, sinh(b.scope, b.output())); });

  unary_op(registry, "Atanh", "The inverse of Tanh.", kFloats)
      .kernel(for_floats([](double x) { return std::atanh(x); }))
      .gradient([](const Backward& b) { return dy_over(b, one_minus_square(b)); });
}

}  // namespace

void define_trigonometry_ops(Registry& registry) {
  define_circular_ops(registry);
  define_hyperbolic_ops(registry);
}

}  // namespace gradscope::ops
