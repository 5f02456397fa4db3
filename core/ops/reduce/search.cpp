// Ops that find where elements are.
#include "core/kernels/search.h"
#include "core/kernels/promotion.h"

#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope::ops {
namespace {

constexpr std::string_view kGivesPositions = "it gives positions, which change only in jumps";

void arg_extreme_shape(ShapeContext& c) {
  const Shape& input = c.with_rank_at_least(0, 1);
  const auto dimension = scalar_integer(c, 1);
  if (!input.has_rank()) {
    c.set_shape(input);
    return;
  }
  if (!dimension) {
    c.set_shape(Shape::of_rank(input.rank() - 1));
    return;
  }
  const int64_t axis = input.axis(*dimension);
  require(input[axis] != 0, "axis ", axis, " of shape ", input, " is empty, so it has no position to give");
  c.set_shape(input.slice(0, axis) + input.slice(axis + 1));
}

enum class Extreme : uint8_t { smallest, largest };

void define_arg_extreme(Registry& registry, Extreme extreme, std::string_view name, std::string_view doc) {
  registry.define(name, doc)
      .signature("input: T, dimension: Tidx", "output: output_type")
      .types(kNumbersAndBool)
      .type("output_type", kIntegers, DType::int64)
      .parameters(extreme)
      .shape(arg_extreme_shape)
      .kernel([](KernelContext& k) {
        kernels::find_extremes(k.input(0), k.input(1).integers()[0],
                               parameters_of<Extreme>(k.node()) == Extreme::largest, k.output());
      })
      .never_fails()
      .no_gradient(kGivesPositions);
}

void top_k_shape(ShapeContext& c) {
  const Shape& input = c.with_rank_at_least(0, 1);
  const auto k = scalar_integer(c, 1);
  if (k) {
    require(*k >= 0, "k must not be negative, but it is ", *k);
    require(input[-1] == kUnknown || *k <= input[-1], "k is ", *k, ", but the last axis of input", input, " has only ",
            input[-1], " elements");
  }
  const Shape result = input.has_rank() ? input.with(input.rank() - 1, k.value_or(kUnknown)) : input;
  c.set_shape(0, result);
  c.set_shape(1, result);
}

// The gradient scatters dy to the positions that the values came from in the flattened input.
Output top_k_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output x = b.input();
  const Output all =
      x.shape().is_known() ? range(s, s.constant(0, DType::int32), x.shape().size(), 1) : range(s, 0, size(s, x), 1);
  const Output row_starts = min(s, reshape_like(s, all, x), -1, {{"keep_dims", true}});
  const Output places = expand_dims(s, add_v2(s, row_starts, as_int32(s, b.output(1))), -1);
  return reshape_like(s, scatter_nd(s, places, b.dy(), shape_of(s, all)), x);
}

void where_shape(ShapeContext& c) {
  const Tensor* input = c.value(0);
  c.set_shape({input ? std::ssize(kernels::find_nonzero(kernels::promoted(*input))) : kUnknown, c.shape(0).rank()});
}

void where_kernel(KernelContext& k) {
  const Dims& dims = k.input(0).shape().dims();
  auto* coordinates = k.output().mutable_data<int64_t>();
  for (int64_t position : kernels::find_nonzero(k.input(0))) {
    for (size_t axis = dims.size(); axis-- > 0; position /= dims[axis]) coordinates[axis] = position % dims[axis];
    coordinates += dims.size();
  }
}

void unique_shape(ShapeContext& c) {
  c.set_shape(1, c.with_rank(0, 1));
  const Tensor* x = c.value(0);
  c.set_shape(0, {x ? std::ssize(kernels::find_distinct(kernels::promoted(*x)).firsts) : kUnknown});
}

void unique_kernel(KernelContext& k) {
  const kernels::Distinct distinct = kernels::find_distinct(k.input(0));
  int64_t written = 0;
  for (const int64_t first : distinct.firsts) copy_elements(k.input(0), first, k.output(0), written++, 1);
  kernels::write_positions(distinct.groups, k.output(1));
}

// Equal elements share the gradient of their one copy equally.
Output unique_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output groups = expand_dims(s, b.output(1), -1);
  const Output ones = ones_like(s, b.input());
  const Output counts = scatter_nd(s, groups, ones, shape_of(s, b.output(), groups.dtype()));
  return gather_nd(s, quotient(s, b.dy(), counts), groups);
}

/// The positions of the elements of x that y lacks.
Dims positions_not_in(const Dims& x, Dims y) {
  std::ranges::sort(y);
  Dims positions;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!std::ranges::binary_search(y, x[i])) positions.push_back(static_cast<int64_t>(i));
  }
  return positions;
}

void list_diff_shape(ShapeContext& c) {
  c.with_rank(0, 1);
  c.with_rank(1, 1);
  const auto x = c.integers(0);
  const auto y = c.integers(1);
  const Shape kept{x && y ? std::ssize(positions_not_in(*x, *y)) : kUnknown};
  c.set_shape(0, kept);
  c.set_shape(1, kept);
}

void list_diff_kernel(KernelContext& k) {
  const Dims positions = positions_not_in(k.input(0).integers(), k.input(1).integers());
  int64_t written = 0;
  for (const int64_t position : positions) copy_elements(k.input(0), position, k.output(0), written++, 1);
  kernels::write_positions(positions, k.output(1));
}

}  // namespace

void define_search_ops(Registry& registry) {
  define_arg_extreme(registry, Extreme::largest, "ArgMax",
                     "The first position of the largest element along an axis, ignoring NaN.");
  define_arg_extreme(registry, Extreme::smallest, "ArgMin",
                     "The first position of the smallest element along an axis, ignoring NaN.");

  registry.define("TopKV2", "The k largest elements along the last axis, and their positions; always in falling order.")
      .signature("input: T, k: Tk", "values: T, indices: index_type")
      .types(kNumbers)
      .type("index_type", kIntegers, DType::int32)
      // `sorted = false` allows any order, so the result is sorted either way.
      .flag("sorted", true)
      .shape(top_k_shape)
      .kernel([](KernelContext& k) { kernels::find_largest(k.input(0), k.output(0), k.output(1)); })
      .never_fails()
      .gradient(top_k_gradient);

  registry.define("Where", "The coordinates of the elements that are true or not zero, one to a row.")
      .signature("input: T", "index: int64")
      .type("T", kNumbersAndBool, DType::boolean)
      .shape(where_shape)
      .kernel(where_kernel)
      .never_fails()
      .no_gradient(kGivesPositions);

  registry.define("ListDiff", "The integers of x that y lacks, and their positions.")
      .signature("x: T, y: T", "out: T, idx: out_idx")
      .types(kIntegers)
      .type("out_idx", kIntegers, DType::int32)
      .shape(list_diff_shape)
      .kernel(list_diff_kernel)
      .no_gradient("it works on positions");

  registry.define("Unique", "The distinct elements of a vector as they first occur, and which of them each element is.")
      .signature("x: T", "y: T, idx: out_idx")
      .types(kValues)
      .type("out_idx", kIntegers, DType::int32)
      .shape(unique_shape)
      .kernel(unique_kernel)
      .never_fails()
      .gradient(unique_gradient);
}

}  // namespace gradscope::ops
