#include <cmath>
#include <numbers>

#include "core/kernels/transcendental.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

/// dx = dy · ±2/√π · exp(−x²), for Erf and Erfc.
template <int Sign>
Output erf_gradient(const Backward& b) {
  const Output gaussian = exp(b.scope, neg(b.scope, times_itself(b.scope, b.input())));
  return chain(b, mul(b.scope, gaussian, Sign * 2 * std::numbers::inv_sqrtpi));
}

}  // namespace

void define_exponential_ops(Registry& registry) {
  unary_op(registry, "Exp", "eˣ.", kFloats).kernel(kernels::kExp).gradient([](const Backward& b) {
    return chain(b, b.output());
  });

  unary_op(registry, "Expm1", "eˣ − 1, accurate near 0.", kFloats)
      .kernel(for_floats([](auto x) { return std::expm1(x); }))
      .gradient([](const Backward& b) { return chain(b, exp(b.scope, b.input())); });

  unary_op(registry, "Log", "The natural logarithm of x.", kFloats)
      .kernel(kernels::kLog)
      .gradient([](const Backward& b) { return dy_over(b, b.input()); });

  unary_op(registry, "Log1p", "ln(1 + x), accurate near 0.", kFloats)
      .kernel(for_floats([](auto x) { return std::log1p(x); }))
      .gradient([](const Backward& b) { return dy_over(b, add_v2(b.scope, b.input(), 1)); });

  unary_op(registry, "Erf", "The error function of x.", kFloats)
      .activation({.low = -0.9976, .high = 0.9976})
      .kernel(kernels::kErf)
      .gradient(erf_gradient<1>);

  unary_op(registry, "Erfc", "1 − Erf(x), accurate for large x.", kFloats)
      .activation({.low = 0.0024, .high = 1.9976})
      .kernel(for_floats([](double x) { return std::erfc(x); }))
      .gradient(erf_gradient<-1>);
}

}  // namespace gradscope::ops
