// Slice takes a box out of a tensor, and Pad puts one in. Each is the other's gradient.
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

/// As a slice's size: all that is left of the axis.
constexpr int64_t kRest = -1;

Shape slice_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, with_entry_per_axis(c, c.shape(0), 1), 2);
  const auto begin = c.integers(1);
  const auto lengths = c.integers(2);
  const Shape wanted = c.sizes(2, /*allow_wildcard=*/true);
  if (!begin) return wanted.has_rank() ? wanted : Shape::of_rank(input.rank());

  Dims dims = wanted.has_rank() ? wanted.dims() : Dims(begin->size(), kUnknown);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t first = (*begin)[axis];
    const int64_t available = input.dims()[axis];
    require(first >= 0, "begin[", axis, "] = ", first, " must not be negative");
    if (available == kUnknown) continue;
    require(first <= available, "begin[", axis, "] = ", first, " is not in [0, ", available, "] for shape ", input);
    require(dims[axis] <= available - first, "size[", axis, "] = ", dims[axis], " is too large: from ", first,
            " on, that axis of shape ", input, " has only ", available - first, " elements");
    if (lengths && (*lengths)[axis] == kRest) dims[axis] = available - first;
  }
  return dims;
}

/// The paddings that put a slice back in its place, if they are known.
std::optional<Value> known_margins(const Backward& b) {
  const Dims& whole = b.input().shape().dims();
  if (!b.input().shape().has_rank()) return std::nullopt;
  const auto begin = known_integers(b.input(1));
  const auto lengths = known_integers(b.input(2));
  if (!begin || !lengths) return std::nullopt;
  Dims margins;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const bool to_end = (*lengths)[axis] == kRest;
    if (!to_end && whole[axis] == kUnknown) return std::nullopt;
    margins.push_back((*begin)[axis]);
    margins.push_back(to_end ? 0 : whole[axis] - (*begin)[axis] - (*lengths)[axis]);
  }
  return Value::literal(Tensor::of<int64_t>({std::ssize(whole), 2}, margins));
}

Output slice_gradient(const Backward& b) {
  if (const auto margins = known_margins(b)) return pad(b.scope, b.dy(), *margins);
  const Output before = b.input(1);
  const Output whole = shape_of(b.scope, b.input(), before.dtype());
  const Output left_out = sub(b.scope, whole, shape_of(b.scope, b.output(), before.dtype()));
  const Output after = sub(b.scope, left_out, before);
  return pad(b.scope, b.dy(), pack(b.scope, Outputs{before, after}, {{"axis", 1}}));
}

Shape pad_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, c.shape(0), 1, 2);
  require(sizes_compatible(c.shape(1)[1], 2),
          "paddings must have a [before, after] pair for each axis, but its shape is ", c.shape(1));
  const auto margins = c.integers(1);
  if (!margins) return Shape::of_rank(input.rank());
  Dims dims = input.dims();
  for (size_t i = 0; i < margins->size(); ++i) {
    require((*margins)[i] >= 0, "paddings[", i / 2, ",", i % 2, "] = ", (*margins)[i],
            " must not be negative; use Slice to crop");
    dims[i / 2] = add_sizes(dims[i / 2], (*margins)[i]);
  }
  return dims;
}

/// Where the input starts in the padded tensor: the first of each pair.
Dims corner_of(const Dims& margins) {
  Dims corner;
  for (size_t i = 0; i < margins.size(); i += 2) corner.push_back(margins[i]);
  return corner;
}

Output pad_gradient(const Backward& b) {
  const Output paddings = b.input(1);
  const auto margins = known_integers(paddings);
  const Input corner = margins ? Input(corner_of(*margins)) : unpack(b.scope, paddings, {{"num", 2}, {"axis", 1}})[0];
  return slice(b.scope, b.dy(), corner, shape_of(b.scope, b.input(), paddings.dtype()));
}

}  // namespace

void define_slice_ops(Registry& registry) {
  registry.define("Slice", "The box that starts at begin and has the given sizes, where -1 means to the end.")
      .signature("input: T, begin: Index, size: Index", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(slice_shape(c)); })
      .kernel([](KernelContext& k) {
        kernels::copy_from(k.input(0), kernels::row_major(k.input(0).shape(), k.input(1).integers()), k.output());
      })
      .never_fails()
      .gradient(slice_gradient);

  registry.define("Pad", "Surrounds a tensor with zeros: for each axis, so many before and so many after.")
      .signature("input: T, paddings: Tpaddings", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(pad_shape(c)); })
      .kernel([](KernelContext& k) {
        Tensor& padded = k.output();
        fill_zeros(padded);
        kernels::copy_into(k.input(0), padded, kernels::row_major(padded.shape(), corner_of(k.input(1).integers())));
      })
      .never_fails()
      .gradient(pad_gradient);
}

}  // namespace gradscope::ops
