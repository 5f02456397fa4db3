// Ops that give the same elements another shape. They copy nothing.
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

int64_t product_of_positive(const Dims& dims) {
  int64_t product = 1;
  for (const int64_t length : dims) product = multiply_sizes(product, std::max<int64_t>(length, 1));
  return product;
}

Shape reshape_shape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const Shape wanted = c.sizes(1, /*allow_wildcard=*/true);
  const bool is_final = c.value(1) != nullptr;
  Dims dims = wanted.dims();
  const auto unknowns = std::ranges::count(dims, kUnknown);
  require(unknowns <= 1 || !is_final, "only one size may be -1, but shape is ", dims);

  Shape result = wanted;
  const bool has_zero = std::ranges::count(dims, 0) > 0;
  if (unknowns == 1 && input.is_known() && (is_final || !has_zero)) {
    // Next to a 0, any size would fit. Keeping the product of the nonzero sizes reshapes [0,3] by [0,-1] into [0,3].
    const int64_t total = has_zero ? product_of_positive(input.dims()) : input.size();
    *std::ranges::find(dims, kUnknown) = total / product_of_positive(dims);
    result = dims;
  }
  require(sizes_compatible(input.size(), result.size()), "cannot reshape a tensor of shape ", input, ", which has ",
          input.size(), " elements, to ", wanted.dims(), "; the number of elements must stay the same");
  return result;
}

Shape expand_dims_shape(ShapeContext& c) {
  require(sizes_compatible(c.shape(1).size(), 1), "dim must be one axis, but its shape is ", c.shape(1));
  const Shape& input = c.shape(0);
  if (const auto axis = c.integers(1)) return with_new_axis(input, axis->front(), 1);
  return input.has_rank() ? Shape::of_rank(input.rank() + 1) : input;
}

Shape squeeze_shape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const auto& axes = c.attr<Dims>("squeeze_dims");
  if (axes.empty() ? !input.is_known() : !input.has_rank()) return Shape::unknown();

  constexpr int64_t kDropped = -2;
  Dims dims = input.dims();
  for (const int64_t axis : axes) {
    const int64_t position = input.axis(axis);
    require(sizes_compatible(input[position], 1), "cannot squeeze axis ", axis, " of shape ", input, "; its size is ",
            input[position], ", not 1");
    dims[static_cast<size_t>(position)] = kDropped;
  }
  std::erase(dims, axes.empty() ? 1 : kDropped);
  return dims;
}

Output restore_shape(const Backward& b) { return reshape_like(b.scope, b.dy(), b.input()); }

}  // namespace

void define_reshape_ops(Registry& registry) {
  registry.define("Reshape", "The same elements under another shape, in which one size may be -1 for what is left.")
      .signature("tensor: T, shape: Tshape", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(reshape_shape(c)); })
      .view()
      .never_fails()
      .gradient(restore_shape);

  registry.define("ExpandDims", "Inserts an axis of size 1.")
      .signature("input: T, dim: Tdim", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(expand_dims_shape(c)); })
      .view()
      .never_fails()
      .gradient([](const Backward& b) {
        const auto axis = known_integers(b.input(1));
        return axis ? squeeze(b.scope, b.dy(), {{"squeeze_dims", *axis}}) : restore_shape(b);
      });

  registry.define("Squeeze", "Removes the listed axes of size 1, or else all of them.")
      .signature("input: T", "output: T")
      .attr("squeeze_dims", Dims{})
      .shape([](ShapeContext& c) { c.set_shape(squeeze_shape(c)); })
      .view()
      .never_fails()
      .gradient(restore_shape);
}

}  // namespace gradscope::ops
