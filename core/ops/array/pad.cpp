// Ops that surround a tensor with a constant or with its own mirror image.
#include "core/kernels/scatter.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/array/margins.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

Shape padded_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, c.shape(0), 1, 2);
  const auto margins = margins_of(c, 1);
  if (!margins) return Shape::of_rank(input.rank());
  Dims dims = input.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = add_sizes(dims[axis], both_margins(*margins, axis));
  return dims;
}

kernels::Layout inside_of(const Tensor& padded, const Tensor& paddings) {
  return kernels::row_major(padded.shape(), corner_of(paddings.integers()));
}

void copy_inside(KernelContext& k) { kernels::copy_into(k.input(0), k.output(), inside_of(k.output(), k.input(1))); }

Output pad_gradient(const Backward& b) {
  const Output paddings = b.input(1);
  const auto margins = known_integers(paddings);
  const Input corner = margins ? Input(corner_of(*margins)) : unpack(b.scope, paddings, {{"num", 2}, {"axis", 1}})[0];
  return slice(b.scope, b.dy(), corner, shape_of(b.scope, b.input(), paddings.dtype()));
}

Output pad_value_gradient(const Backward& b) {
  const Output inside = fill(b.scope, shape_of(b.scope, b.input()), true);
  const Output is_inside = pad(b.scope, inside, b.input(1));
  return unbroadcast(b.scope, select_v2(b.scope, is_inside, 0, b.dy()), {b.input(2), b.output()}, 0);
}

/// How many elements at the edge a mirror image leaves out.
int64_t mirror_offset(const Node& node) { return node.attr<std::string>("mode") == "REFLECT" ? 1 : 0; }

void check_mirrorable(ShapeContext& c, const Shape& inside) {
  const auto margins = c.integers(1);
  for (size_t i = 0; margins && i < margins->size(); ++i) {
    const int64_t length = inside.dims()[i / 2];
    const int64_t most = std::max<int64_t>(length - mirror_offset(c.node()), 0);
    require(length == kUnknown || (*margins)[i] <= most, "paddings[", i / 2, ",", i % 2, "] = ", (*margins)[i],
            " is too large: mode ", c.attr<std::string>("mode"), " can mirror at most ", most, " of ", length,
            " elements");
  }
}

void unpadded_shape(ShapeContext& c) {
  const Shape padded = with_entry_per_axis(c, c.shape(0), 1, 2);
  const auto margins = margins_of(c, 1);
  if (!margins) {
    c.set_shape(Shape::of_rank(padded.rank()));
    return;
  }
  Dims dims = padded.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = inner_length(dims[axis], *margins, axis);
  check_mirrorable(c, dims);
  c.set_shape(dims);
}

/// One margin of a padded tensor, and the elements that it mirrors. Both span all the other axes, so that handling the
/// axes in turn also covers the corners.
struct Mirror {
  Dims box;
  kernels::Layout margin;
  kernels::Layout original;
};

std::vector<Mirror> mirrors_of(const KernelContext& k, const Shape& padded) {
  const Dims margins = k.input(1).integers();
  const kernels::Layout whole = kernels::row_major(padded);
  const int64_t gap = mirror_offset(k.node());
  std::vector<Mirror> mirrors;
  for (size_t i = 0; i < margins.size(); ++i) {
    if (margins[i] == 0) continue;
    const size_t axis = i / 2;
    const bool is_before = i % 2 == 0;
    const int64_t start = is_before ? 0 : padded.dims()[axis] - margins[i];
    Mirror mirror{padded.dims(), whole, whole};
    mirror.box[axis] = margins[i];
    mirror.margin.offset = start * whole.strides[axis];
    mirror.original.offset = (is_before ? 2 * margins[i] - 1 + gap : start - 1 - gap) * whole.strides[axis];
    mirror.original.strides[axis] *= -1;
    mirrors.push_back(std::move(mirror));
  }
  return mirrors;
}

void mirror_pad_kernel(KernelContext& k) {
  copy_inside(k);
  for (const Mirror& mirror : mirrors_of(k, k.output().shape())) {
    kernels::copy_box(mirror.box, k.output(), mirror.original, k.output(), mirror.margin);
  }
}

void fold_margins_kernel(KernelContext& k) {
  Tensor padded = k.input(0).clone();
  for (const Mirror& mirror : mirrors_of(k, padded.shape())) {
    Tensor margin(padded.dtype(), mirror.box);
    Tensor total(padded.dtype(), mirror.box);
    kernels::copy_from(padded, mirror.margin, margin);
    kernels::copy_from(padded, mirror.original, total);
    kernels::combine(kernels::Combine::add, margin, total);
    kernels::copy_into(total, padded, mirror.original);
  }
  kernels::copy_from(padded, inside_of(padded, k.input(1)), k.output());
}

}  // namespace

void define_pad_ops(Registry& registry) {
  registry.define("Pad", "Surrounds a tensor with zeros: for each axis, so many before and so many after.")
      .signature("input: T, paddings: Tpaddings", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(padded_shape(c)); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        fill_zeros(k.output());
        copy_inside(k);
      })
      .never_fails()
      .layout({.tensors = 0b1, .per_axis = 0b10})
      .gradient(pad_gradient);

  registry.define("PadV2", "Surrounds a tensor with one value: for each axis, so many before and so many after.")
      .signature("input: T, paddings: Tpaddings, constant_values: T", "output: T")
      .shape([](ShapeContext& c) {
        c.with_rank(2, 0);
        c.set_shape(padded_shape(c));
      })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        kernels::copy_broadcast(k.input(2), k.output());
        copy_inside(k);
      })
      .never_fails()
      .layout({.tensors = 0b1, .per_axis = 0b10})
      .gradient(pad_gradient, nullptr, pad_value_gradient);

  registry.define("MirrorPad", "Surrounds a tensor with its mirror image, which repeats the edge if SYMMETRIC.")
      .signature("input: T, paddings: Tpaddings", "output: T")
      .choice("mode", "REFLECT|SYMMETRIC")
      .shape([](ShapeContext& c) {
        c.set_shape(padded_shape(c));
        if (c.shape(0).has_rank()) check_mirrorable(c, c.shape(0));
      })
      .takes_stored_dtypes()
      .kernel(mirror_pad_kernel)
      .never_fails()
      .gradient([](const Backward& b) {
        return mirror_pad_grad(b.scope, b.dy(), b.input(1), b.node().copy_attrs({"mode"}));
      });

  registry.define("MirrorPadGrad", "Removes the margins of MirrorPad, adding each to the elements that it mirrors.")
      .signature("input: T, paddings: Tpaddings", "output: T")
      .types(kNumbers)
      .choice("mode", "REFLECT|SYMMETRIC")
      .shape(unpadded_shape)
      .kernel(fold_margins_kernel)
      .never_fails()
      .gradient(
          [](const Backward& b) { return mirror_pad(b.scope, b.dy(), b.input(1), b.node().copy_attrs({"mode"})); });
}

}  // namespace gradscope::ops
