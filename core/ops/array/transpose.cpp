// Ops that reorder axes, or the elements along them.
#include <bitset>

#include "core/base/limits.h"
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

/// Returns the inverse of a permutation. It refuses a list that does not hold each of 0 … n−1 once.
Dims inverse_of(const Dims& order) {
  Dims inverse(order.size(), kUnknown);
  for (size_t i = 0; i < order.size(); ++i) {
    require(order[i] >= 0 && order[i] < std::ssize(order), "not a permutation: ", order[i], " is not in [0, ",
            order.size(), ")");
    int64_t& place = inverse[static_cast<size_t>(order[i])];
    require(place == kUnknown, "not a permutation: ", order[i], " appears twice");
    place = static_cast<int64_t>(i);
  }
  return inverse;
}

/// Turns axes counted from the end into positions.
Dims positions_of(Dims axes) {
  for (int64_t& axis : axes) {
    if (axis < 0 && axis >= -std::ssize(axes)) axis += std::ssize(axes);
  }
  return axes;
}

Dims permuted(const Dims& values, const Dims& axes) {
  Dims result = positions_of(axes);
  for (int64_t& entry : result) entry = values[static_cast<size_t>(entry)];
  return result;
}

Shape transpose_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, c.shape(0), 1);
  const auto axes = c.integers(1);
  if (!axes) return Shape::of_rank(input.rank());
  inverse_of(positions_of(*axes));
  return permuted(input.dims(), *axes);
}

Output transpose_gradient(const Backward& b) {
  const Output axes = b.input(1);
  if (const auto known = known_integers(axes)) return transpose(b.scope, b.dy(), inverse_of(positions_of(*known)));
  const Output positions = floor_mod(b.scope, axes, size(b.scope, axes, {{"out_type", axes.dtype()}}));
  return transpose(b.scope, b.dy(), invert_permutation(b.scope, positions));
}

void reverse_kernel(KernelContext& k) {
  const Shape& whole = k.input(0).shape();
  kernels::Layout layout = kernels::row_major(whole);
  std::bitset<limits::kRank> reversed;
  for (const int64_t given : k.input(1).integers()) {
    const auto axis = static_cast<size_t>(whole.axis(given));
    require(!reversed[axis], "axis ", axis, " is specified more than once");
    reversed[axis] = true;
    layout.offset += (whole.dims()[axis] - 1) * layout.strides[axis];
    layout.strides[axis] *= -1;
  }
  kernels::copy_from(k.input(0), layout, k.output());
}

}  // namespace

void define_transpose_ops(Registry& registry) {
  registry
      .define("Transpose",
              "Reorders axes: axis i of the result is axis perm[i] of the input. By default it reverses them.")
      .signature("x: T, perm: Tperm", "y: T")
      .second_input_defaults_to(reversed_axes)
      .shape([](ShapeContext& c) { c.set_shape(transpose_shape(c)); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        const Dims strides = kernels::row_major(k.input(0).shape()).strides;
        kernels::copy_from(k.input(0), {permuted(strides, k.input(1).integers())}, k.output());
      })
      .never_fails()
      .layout({.is_transpose = true})
      .gradient(transpose_gradient);

  registry.define("InvertPermutation", "The permutation that undoes another: y[x[i]] = i.")
      .signature("x: T", "y: T")
      .type("T", kIntegers, DType::int32)
      .shape([](ShapeContext& c) { c.set_shape(c.with_rank(0, 1)); })
      .aliasing_kernel(
          [](KernelContext& k) { k.output() = Value(inverse_of(k.input(0).integers())).as(k.input(0).dtype()); })
      .no_gradient("it works on positions");

  registry.define("ReverseV2", "Reverses the order of elements along the listed axes.")
      .signature("tensor: T, axis: Tidx", "output: T")
      .shape([](ShapeContext& c) {
        c.with_rank(1, 1);
        same_shape(c);
      })
      .takes_stored_dtypes()
      .kernel(reverse_kernel)
      .gradient([](const Backward& b) { return reverse_v2(b.scope, b.dy(), b.input(1)); });
}

}  // namespace gradscope::ops
