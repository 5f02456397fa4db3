// Ops that combine the elements along some axes.
#include "core/ops/reduce/reduce.h"

#include "core/kernels/reduce.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

using kernels::AxisSet;
using kernels::Reduction;

AxisSet axis_set(const Shape& input, const Dims& axes) {
  AxisSet set;
  for (const int64_t axis : axes) {
    const auto position = static_cast<size_t>(input.axis(axis));
    require(!set[position], "reduction_indices ", axes, " name axis ", position, " twice");
    set[position] = true;
  }
  return set;
}

Shape reduced_shape(const Shape& input, AxisSet axes, bool keep_dims) {
  Dims dims;
  for (size_t i = 0; i < input.dims().size(); ++i) {
    if (keep_dims || !axes[i]) dims.push_back(axes[i] ? 1 : input.dims()[i]);
  }
  return dims;
}

Shape reduction_shape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const bool keep_dims = c.attr<bool>("keep_dims");
  require(c.shape(1).rank() <= 1, "reduction_indices must be one axis or a list of them, but its shape is ",
          c.shape(1));
  const auto axes = c.integers(1);
  if (!input.has_rank()) return input;
  if (axes) return reduced_shape(input, axis_set(input, *axes), keep_dims);

  const int64_t count = c.shape(1).size();
  require(count <= input.rank(), "cannot reduce ", count, " axes of shape ", input);
  if (keep_dims) return Shape::of_rank(input.rank());
  return count == kUnknown ? Shape::unknown() : Shape::of_rank(input.rank() - count);
}

AxisSet axes_of(const KernelContext& k) { return axis_set(k.input(0).shape(), k.input(1).integers()); }

template <Reduction kind>
void reduction_kernel(KernelContext& k) {
  kernels::reduce(kind, k.input(0), axes_of(k), k.output());
}

/// Computes All as the minimum, and Any as the maximum, of ones and zeros. This is also correct for no elements.
void logical_reduction_kernel(KernelContext& k) {
  Tensor numbers(DType::int32, k.input(0).shape());
  std::ranges::copy(k.input(0).elements<bool>(), numbers.mutable_data<int32_t>());
  Tensor extremes(DType::int32, k.output().shape());
  kernels::reduce(parameters_of<Reduction>(k.node()), numbers, axes_of(k), extremes);
  std::ranges::transform(extremes.elements<int32_t>(), k.output().mutable_data<bool>(),
                         [](int32_t x) { return x > 0; });
}

/// The reduced axes, if they and the rank are known.
std::optional<AxisSet> known_axes(const Backward& b) {
  if (!b.input().shape().has_rank()) return std::nullopt;
  const auto axes = known_integers(b.input(1));
  if (!axes) return std::nullopt;
  return axis_set(b.input().shape(), *axes);
}

Output sum_keeping_axes(const Backward& b, Output x) { return sum(b.scope, x, b.input(1), {{"keep_dims", true}}); }

/// Reinserts the reduced axes, with size 1, into a tensor of the output's shape, so that it broadcasts with the input.
Output align(const Backward& b, Output reduced) {
  if (b.attr<bool>("keep_dims") || b.output().shape().rank() == 0) return reduced;
  const auto axes = known_axes(b);
  if (!axes) {
    if (b.input(1).shape().size() == 1) return expand_dims(b.scope, reduced, b.input(1));
    return reshape_like(b.scope, reduced, sum_keeping_axes(b, b.input()));
  }
  const Shape kept = reduced_shape(b.input().shape(), *axes, true);
  int64_t leading = 0;
  while (leading < kept.rank() && (*axes)[static_cast<size_t>(leading)]) ++leading;
  if (axes->count() == static_cast<size_t>(leading)) return reduced;
  if (axes->count() == 1) return expand_dims(b.scope, reduced, b.input(1));
  if (kept.is_known()) return reshape(b.scope, reduced, kept.dims());
  for (int64_t axis = leading; axis < kept.rank(); ++axis) {
    if ((*axes)[static_cast<size_t>(axis)]) reduced = expand_dims(b.scope, reduced, axis - leading);
  }
  return reduced;
}

/// Repeats a tensor of the output's shape along the reduced axes.
Output spread(const Backward& b, Output reduced) {
  const Shape& input = b.input().shape();
  if (input.is_known() && input.size() == b.output().shape().size()) return reshape_like(b.scope, reduced, b.input());
  const Output aligned = align(b, reduced);
  return broadcast_to(b.scope, aligned, shape_of(b.scope, b.input()));
}

/// How many elements go into each result, or `kUnknown`.
int64_t known_count(const Backward& b) {
  const auto axes = known_axes(b);
  return axes ? reduced_shape(b.input().shape(), ~*axes, false).size() : kUnknown;
}

Output count_at_run_time(const Backward& b) {
  const Output elements = size(b.scope, b.input());
  if (b.output().shape().size() == 1) return elements;
  return floor_div(b.scope, elements, maximum(b.scope, size(b.scope, b.output()), 1));
}

// dx = dy / n
Output mean_gradient(const Backward& b) {
  const Scope& s = b.scope;
  if (const int64_t count = known_count(b); count != kUnknown) {
    return spread(b, count > 1 ? cast_like(s, quotient(s, at_least_float32(s, b.dy()), count), b.dy()) : b.dy());
  }
  // Dividing last leaves nothing to divide where n is 0.
  const Output repeated = spread(b, at_least_float32(s, b.dy()));
  return cast_like(s, quotient(s, repeated, cast(s, count_at_run_time(b), repeated.dtype())), b.dy());
}

// The elements that equal the result share dy equally.
Output extreme_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output dy = at_least_float32(s, b.dy());
  const Output winners = cast(s, equal(s, b.input(), align(b, b.output())), dy.dtype());
  const Output won = mul(s, winners, align(b, dy));
  return cast_like(s, quotient(s, won, sum_keeping_axes(b, winners)), b.dy());
}

/// Returns, for each element, the product of the other elements along an axis. It multiplies the products before and
/// after the element instead of dividing the total, so zeros need no special case.
Output product_of_others(const Scope& s, Output x, int64_t axis) {
  const Output before = cumprod(s, x, axis, {{"exclusive", true}});
  const Output after = cumprod(s, x, axis, {{"exclusive", true}, {"reverse", true}});
  return mul(s, before, after);
}

/// Works like `product_of_others` when the reduced axes are known only at run time. It moves them last and flattens
/// them.
Output product_of_others_at_run_time(const Backward& b, Output x) {
  const Scope& s = b.scope;
  const Output axis_count = rank(s, b.input());
  const Output listed = floor_mod(s, as_int32(s, b.input(1)), axis_count);
  const Output matches = equal(s, expand_dims(s, range(s, 0, axis_count, 1), 1), listed);
  const Output reduced = sum(s, cast(s, matches, DType::int32), 1);
  // `places` holds each axis's new position. The kept axes come first and the reduced ones last, each in their order.
  const Output kept_before = cumsum(s, sub(s, 1, reduced), 0, {{"exclusive", true}});
  const Output from_end = sub(s, axis_count, cumsum(s, reduced, 0, {{"reverse", true}}));
  const Output places = select_v2(s, equal(s, reduced, 1), from_end, kept_before);

  const Output moved = transpose(s, x, invert_permutation(s, places));
  const Output row_count = size(s, b.output());
  const Output rows = reshape(s, moved, pack(s, Outputs{row_count, count_at_run_time(b)}));
  return transpose(s, reshape_like(s, product_of_others(s, rows, 1), moved), places);
}

// dx = dy · the product of the other elements
Output prod_gradient(const Backward& b) {
  Output dx = widened(b.scope, align(b, b.dy()));
  Output partial = widened(b.scope, b.input());
  const auto axes = known_integers(b.input(1));
  if (!axes) return cast_like(b.scope, mul(b.scope, dx, product_of_others_at_run_time(b, partial)), b.input());
  // This applies the chain rule as if the axes were reduced one after another.
  for (size_t i = 0; i < axes->size(); ++i) {
    if (i > 0) partial = prod(b.scope, partial, (*axes)[i - 1], {{"keep_dims", true}});
    dx = mul(b.scope, dx, product_of_others(b.scope, partial, (*axes)[i]));
  }
  return cast_like(b.scope, dx, b.input());
}

// dx = dy · x / y. At the origin that is NaN, as in TensorFlow, unless dy is 0 too.
Output norm_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output dy = align(b, b.dy());
  const Output norm = align(b, b.output());
  if (!kFloats.contains(norm.dtype())) {
    const Output weighted = mul(s, dy, b.input());
    return div(s, weighted, maximum(s, norm, 1));
  }
  const Output is_origin = equal(s, norm, 0);
  const Output is_unused = logical_and(s, is_origin, equal(s, dy, 0));
  return mul(s, dy, real_div(s, b.input(), select_v2(s, is_unused, 1, norm)));
}

OpDefiner define_reduction(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc)
      .signature("input: T, reduction_indices: Tidx", "output: T")
      .second_input_defaults_to(all_axes)
      .types(kNumbers)
      .flag("keep_dims")
      .shape([](ShapeContext& c) { c.set_shape(reduction_shape(c)); })
      .overwrites(0)
      .layout({.tensors = 0b1, .axis_numbers = 0b10})
      .never_fails();
}

void define_logical_reduction(Registry& registry, Reduction reduction, std::string_view name, std::string_view doc) {
  registry.define(name, doc)
      .signature("input: bool, reduction_indices: Tidx", "output: bool")
      .second_input_defaults_to(all_axes)
      .flag("keep_dims")
      .shape([](ShapeContext& c) { c.set_shape(reduction_shape(c)); })
      .parameters(reduction)
      .kernel(logical_reduction_kernel)
      .never_fails()
      .no_gradient("its result is true or false");
}

}  // namespace

void define_reduction_ops(Registry& registry) {
  define_reduction(registry, "Sum", "The sum of the elements along the given axes (by default, all).")
      .kernel(reduction_kernel<Reduction::sum>)
      .gradient([](const Backward& b) { return spread(b, b.dy()); });

  define_reduction(registry, "Mean",
                   "The mean of the elements along the given axes (by default, all), rounded toward zero for integers.")
      .kernel([](KernelContext& k) { kernels::average(k.input(0), axes_of(k), k.output()); })
      .gradient(mean_gradient);

  define_reduction(registry, "Prod", "The product of the elements along the given axes (by default, all).")
      .kernel(reduction_kernel<Reduction::product>)
      .gradient(prod_gradient);

  define_reduction(registry, "Max",
                   "The largest element along the given axes (by default, all), or NaN if there is one.")
      .kernel(reduction_kernel<Reduction::max>)
      .gradient(extreme_gradient);

  define_reduction(registry, "Min",
                   "The smallest element along the given axes (by default, all), or NaN if there is one.")
      .kernel(reduction_kernel<Reduction::min>)
      .gradient(extreme_gradient);

  define_reduction(registry, "EuclideanNorm",
                   "The square root of the sum of the squares along the given axes (by default, all).")
      .kernel([](KernelContext& k) { kernels::euclidean_norm(k.input(0), axes_of(k), k.output()); })
      .gradient(norm_gradient);

  define_logical_reduction(registry, Reduction::min, "All",
                           "Whether every element along the given axes (by default, all) is true.");
  define_logical_reduction(registry, Reduction::max, "Any",
                           "Whether some element along the given axes (by default, all) is true.");
}

}  // namespace gradscope::ops
