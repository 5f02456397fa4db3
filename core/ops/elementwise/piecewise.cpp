#include <cmath>

#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

constexpr ElementwiseKernels kRoundToEven = for_floats([](auto x) { return std::rint(x); });

OpDefiner rounding_op(Registry& registry, std::string_view name, std::string_view doc) {
  return unary_op(registry, name, doc, kFloats).no_gradient("its result changes only in steps");
}

struct Clip {
  template <class T>
  T operator()(T t, T low, T high) const {
    const T capped = t > high ? high : t;
    return capped < low ? low : capped;
  }
};

template <class T>
constexpr ElementwiseKernel kClip = formula_kernel<Clip, T, T, T, T>;

void clip_shape(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (size_t bound = 1; bound <= 2; ++bound) {
    if (c.shape(bound).rank() < 1) continue;
    require(shape.compatible_with(c.shape(bound)), c.input_name(bound), " has shape ", c.shape(bound),
            " but t has shape ", shape, "; give a scalar or one bound per element, or use Minimum and Maximum");
    shape = merge(shape, c.shape(bound));
  }
  c.set_shape(shape);
}

/// dy goes to whichever input became the result, and to t at a tie.
Output clip_gradient(const Backward& b) {
  const Output raised = less(b.scope, minimum(b.scope, b.input(0), b.input(2)), b.input(1));
  if (b.wrt == 1) return select_v2(b.scope, raised, b.dy(), 0);
  const Output rest = select_v2(b.scope, raised, 0, b.dy());
  const Output capped = greater(b.scope, b.input(0), b.input(2));
  return b.wrt == 2 ? select_v2(b.scope, capped, rest, 0) : select_v2(b.scope, capped, 0, rest);
}

}  // namespace

void define_piecewise_ops(Registry& registry) {
  unary_op(registry, "Abs", "|x|. Its gradient at 0 is 0.", kNumbers)
      .formula("|$0|")
      .kernel(with_integers(for_floats([](auto x) { return std::abs(x); }),
                            [](auto x) { return x < 0 ? -wrapping(x) : wrapping(x); }))
      .gradient([](const Backward& b) { return chain(b, sign(b.scope, b.input())); });

  unary_op(registry, "Sign", "−1, 0 or 1 as x is negative, zero or positive; NaN for NaN.", kNumbers)
      .kernel(for_numbers([](auto x) { return x != x ? x : static_cast<decltype(x)>(int{x > 0} - int{x < 0}); }))
      .gradient(flat);

  rounding_op(registry, "Floor", "x rounded down.").kernel(for_floats([](auto x) { return std::floor(x); }));
  rounding_op(registry, "Ceil", "x rounded up.").kernel(for_floats([](auto x) { return std::ceil(x); }));
  rounding_op(registry, "Rint", "The whole number nearest to x; a tie goes to the even one.").kernel(kRoundToEven);
  rounding_op(registry, "Round", "As Rint, and takes integers too.")
      .types(kNumbers)
      .kernel(with_integers(kRoundToEven, [](auto x) { return x; }));

  registry.define("ClipByValue", "t, kept between two bounds. Where they cross, the lower one wins.")
      .category(Category::clip)
      .signature("t: T, clip_value_min: T, clip_value_max: T", "output: T")
      .types(kNumbers)
      .shape(clip_shape)
      .kernel({.float32 = kClip<float>, .float64 = kClip<double>, .int32 = kClip<int32_t>, .int64 = kClip<int64_t>})
      .broadcasts()
      .gradient(clip_gradient, clip_gradient, clip_gradient);
}

}  // namespace gradscope::ops
