#include <cmath>

#include "core/ops/elementwise/define.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

template <std::integral T>
auto integer_power(T base, T exponent) {
  require(exponent >= 0, "integers cannot be raised to a negative power; cast both operands to a float type");
  auto result = wrapping(T{1});
  for (auto factor = wrapping(base); exponent != 0; exponent /= 2, factor *= factor) {
    if (exponent % 2 != 0) result *= factor;
  }
  return result;
}

// ∂z/∂x = y · xʸ⁻¹. A zero y or dy gives 0 even if the power is infinite, so a polynomial's high derivatives are 0.
// The power is taken in float64, since it can overflow where a small y brings the slope back into range.
Output base_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output x = widened(s, b.input(0));
  const Output y = widened(s, b.input(1));
  const Output lowered = sub(s, y, 1);
  if (!kFloats.contains(y.dtype())) return chain(b, y, pow(s, x, maximum(s, lowered, 0)));
  return mul_no_nan(s, cast_like(s, mul_no_nan(s, pow(s, x, lowered), y), b.input(0)), b.dy());
}

// ∂z/∂y = z · ln x, taken as 0 where x has no logarithm.
Output exponent_gradient(const Backward& b) {
  const Output x = b.input(0);
  require(kFloats.contains(x.dtype()), "an integer exponent has no gradient; cast both operands to a float type");
  const Output positive = select_v2(b.scope, greater(b.scope, x, 0), x, 1);
  return chain(b, mul(b.scope, b.output(), log(b.scope, positive)));
}

/// Returns dy · g · yⁿ · factor, where `y` and `g` are the inputs of a Grad op. A zero g gives 0 even if another factor
/// is infinite, here and in higher derivatives.
Output guarded_curvature(const Backward& b, int n, double factor) {
  Output product = guarded_product(b.scope, b.dy(), b.input(1));
  for (int i = 0; i < n; ++i) product = mul_no_nan(b.scope, b.input(0), product);
  return mul(b.scope, product, factor);
}

}  // namespace

void define_power_ops(Registry& registry) {
  binary_op(registry, "Pow", "x to the power y.", kNumbers)
      .formula("$0^$1")
      .kernel(with_integers(for_floats([](auto x, auto y) { return std::pow(x, y); }),
                            [](auto x, auto y) { return integer_power(x, y); }))
      .gradient(base_gradient, exponent_gradient);

  unary_op(registry, "Reciprocal", "1 / x.", kFloats)
      .formula("1 / $0")
      .kernel(for_floats([](auto x) { return 1 / x; }))
      .gradient(from_result<reciprocal_grad>);
  registry.define_like("Reciprocal", "Inv", "1 / x; the older name of Reciprocal.");

  result_grad_op(registry, "ReciprocalGrad", "−dy · y², the gradient of y = 1 / x; 0 where dy is 0.")
      .formula("−$1 · $0²")
      .kernel(for_floats([](auto y, auto dy) { return dy == 0 ? 0 : -dy * y * y; }))
      .gradient([](const Backward& b) { return guarded_curvature(b, 1, -2); }, linear_in_second);
  registry.define_like("ReciprocalGrad", "InvGrad", "The older name of ReciprocalGrad.");

  unary_op(registry, "Sqrt", "√x.", kFloats)
      .formula("√$0")
      .kernel(for_floats([](auto x) { return std::sqrt(x); }))
      .gradient(from_result<sqrt_grad>);

  result_grad_op(registry, "SqrtGrad", "dy / 2y, the gradient of y = √x; 0 where dy is 0.")
      .formula("$1 / (2 · $0)")
      .kernel(for_floats([](auto y, auto dy) { return dy == 0 ? 0 : dy / (y + y); }))
      .gradient(
          [](const Backward& b) {  // ∂z/∂y = −z / y
            const Output half = sqrt_grad(b.scope, b.input(0), b.output());
            return guarded_product(b.scope, half, mul(b.scope, b.dy(), -2));
          },
          linear_in_second);

  unary_op(registry, "Rsqrt", "1 / √x.", kFloats)
      .formula("1 / √$0")
      .kernel(for_floats([](auto x) { return 1 / std::sqrt(x); }))
      .gradient(from_result<rsqrt_grad>);

  result_grad_op(registry, "RsqrtGrad", "−dy · y³ / 2, the gradient of y = 1 / √x; 0 where dy is 0.")
      .formula("−$1 · $0³ / 2")
      .kernel(for_floats([](auto y, auto dy) { return dy == 0 ? 0 : dy * y * (y * y / -2); }))
      .gradient([](const Backward& b) { return guarded_curvature(b, 2, -1.5); }, linear_in_second);
}

}  // namespace gradscope::ops
