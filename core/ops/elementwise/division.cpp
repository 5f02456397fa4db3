#include <cmath>

#include "core/ops/elementwise/define.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

template <class T>
struct Division {
  T quotient;
  T remainder;
};

/// Divides integers, rounding toward zero. Dividing the smallest integer by −1 wraps instead of trapping.
template <std::integral T>
Division<T> divide(T x, T y) {
  require(y != 0, "integer division by zero; keep zeros out of y, or cast both operands to a float type");
  if (y == -1) return {static_cast<T>(-wrapping(x)), 0};
  return {x / y, x % y};
}

/// Returns whether a division by `y` that rounded toward zero, and left this remainder, rounded up.
template <class T>
bool rounded_up(T remainder, T y) {
  return remainder != 0 && (remainder < 0) != (y < 0);
}

template <class T>
T with_sign_of_divisor(T remainder, T y) {
  return rounded_up(remainder, y) ? remainder + y : remainder;
}

constexpr ElementwiseKernels kRealDiv = for_floats([](auto x, auto y) { return x / y; });
constexpr auto kIntegerQuotient = [](auto x, auto y) { return divide(x, y).quotient; };

// ∂z/∂x = 1 / y
Output dividend_gradient(const Backward& b) { return quotient(b.scope, b.dy(), b.input(1)); }

// ∂z/∂y = −z / y. Dividing last avoids 1 / y and y², which can overflow where the slope does not.
Output divisor_gradient(const Backward& b) { return neg(b.scope, quotient(b.scope, chain(b, b.output()), b.input(1))); }

}  // namespace

void define_division_ops(Registry& registry) {
  binary_op(registry, "RealDiv", "x / y, for floats.", kFloats)
      .formula("$0 / $1")
      .kernel(kRealDiv)
      .gradient(dividend_gradient, divisor_gradient);

  registry.define_like("RealDiv", "Div", "x / y; integers round toward zero.")
      .types(kNumbers)
      .kernel(with_integers(kRealDiv, kIntegerQuotient));

  binary_op(registry, "FloorDiv", "x / y, rounded down.", kNumbers)
      .kernel(with_integers(for_floats([](auto x, auto y) { return std::floor(x / y); }),
                            [](auto x, auto y) {
                              const auto [toward_zero, remainder] = divide(x, y);
                              return rounded_up(remainder, y) ? toward_zero - 1 : toward_zero;
                            }))
      .no_gradient("its result changes only in steps");

  binary_op(registry, "FloorMod", "What FloorDiv leaves over, which has the sign of y.", kNumbers)
      .kernel(with_integers(for_floats([](auto x, auto y) { return with_sign_of_divisor(std::fmod(x, y), y); }),
                            [](auto x, auto y) { return with_sign_of_divisor(divide(x, y).remainder, y); }))
      .gradient(pass_dy, [](const Backward& b) {  // z = x − ⌊x / y⌋ · y
        return neg(b.scope, mul(b.scope, b.dy(), floor_div(b.scope, b.input(0), b.input(1))));
      });

  binary_op(registry, "TruncateDiv", "x / y, rounded toward zero.", kNumbers)
      .kernel(with_integers(for_floats([](auto x, auto y) { return std::trunc(x / y); }), kIntegerQuotient))
      .no_gradient("its result changes only in steps");

  binary_op(registry, "Mod", "What TruncateDiv leaves over, which has the sign of x.", kNumbers)
      .kernel(with_integers(for_floats([](auto x, auto y) { return std::fmod(x, y); }),
                            [](auto x, auto y) { return divide(x, y).remainder; }))
      .gradient(pass_dy, [](const Backward& b) {
        return neg(b.scope, chain(b, truncate_div(b.scope, b.input(0), b.input(1))));
      });
}

}  // namespace gradscope::ops
