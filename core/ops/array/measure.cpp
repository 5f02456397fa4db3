// Ops that report a tensor's shape, or compute with shapes.
#include <limits>

#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

constexpr std::string_view kMeasuresOnly = "it depends on its input's shape, not on its values";

void check_fits_out_type(const ShapeContext& c, size_t input, int64_t number) {
  require(c.attr<DType>("out_type") == DType::int64 || number <= std::numeric_limits<int32_t>::max(), "shape ",
          c.shape(input), " is too large for int32; set out_type to int64");
}

void write_integers(const Dims& numbers, Tensor& to) {
  visit_among<int32_t, int64_t>(to.dtype(), [&]<class T>() {
    std::ranges::transform(numbers, to.mutable_data<T>(), [](int64_t number) { return static_cast<T>(number); });
  });
}

OpDefiner define_measure(Registry& registry, std::string_view name, std::string_view doc, std::string_view output) {
  return registry.define(name, doc)
      .signature("input: T", output)
      .types(kAnything)
      .needs_only_shapes()
      .never_fails()
      .no_gradient(kMeasuresOnly);
}

void sizes_shape(ShapeContext& c) {
  for (size_t i = 0; i < c.input_count(); ++i) {
    for (const int64_t length : c.shape(i).dims()) check_fits_out_type(c, i, length);
    c.set_shape(i, {c.shape(i).rank()});
  }
}

void sizes_kernel(KernelContext& k) {
  for (size_t i = 0; i < k.inputs().size(); ++i) write_integers(k.input(i).shape().dims(), k.output(i));
}

void offsets_shape(ShapeContext& c) {
  c.with_rank(0, 0);
  Shape common = Shape::of_rank(1);
  for (size_t i = 1; i < c.input_count(); ++i) common = merge(common, c.with_rank(i, 1));
  for (size_t i = 0; i < c.output_count(); ++i) c.set_shape(i, common);
}

void offsets_kernel(KernelContext& k) {
  const Shape first = k.input(1).integers();
  const int64_t axis = first.axis(k.input(0).scalar<int32_t>());
  Dims corner(first.dims().size());
  for (size_t i = 0; i < k.outputs().size(); ++i) {
    const Shape part = k.input(i + 1).integers();
    require(part.is_known() && part.with(axis, 0) == first.with(axis, 0), "shapes ", first, " and ", part,
            " cannot be joined; only their sizes along axis ", axis, " may differ");
    write_integers(corner, k.output(i));
    corner[axis] = add_sizes(corner[axis], part[axis]);
  }
}

/// Returns the axes of the broadcast result that `own` lacks or has with size 1. Equal shapes give an empty list.
Dims repeated_axes(const Dims& own, const Dims& other) {
  Dims axes;
  if (own == other) return axes;
  const size_t missing = std::max(own.size(), other.size()) - own.size();
  for (size_t axis = 0; axis < missing + own.size(); ++axis) {
    if (axis < missing || own[axis - missing] == 1) axes.push_back(static_cast<int64_t>(axis));
  }
  return axes;
}

void repeated_axes_shape(ShapeContext& c) {
  const Shape first = c.sizes(0);
  const Shape second = c.sizes(1);
  broadcast(first, second);
  const bool known = first.is_known() && second.is_known();
  c.set_shape(0, {known ? std::ssize(repeated_axes(first.dims(), second.dims())) : kUnknown});
  c.set_shape(1, {known ? std::ssize(repeated_axes(second.dims(), first.dims())) : kUnknown});
}

}  // namespace

void define_measure_ops(Registry& registry) {
  define_measure(registry, "Shape", "The sizes of a tensor's axes.", "output: out_type")
      .type("out_type", kIntegers, DType::int32)
      .shape(sizes_shape)
      .kernel(sizes_kernel);

  registry.define("ShapeN", "The sizes of the axes of each of several tensors.")
      .signature("input: N*T", "output: N*out_type")
      .types(kAnything)
      .type("out_type", kIntegers, DType::int32)
      .shape(sizes_shape)
      .kernel(sizes_kernel)
      .needs_only_shapes()
      .never_fails()
      .no_gradient(kMeasuresOnly);

  define_measure(registry, "Size", "The number of elements in a tensor.", "output: out_type")
      .type("out_type", kIntegers, DType::int32)
      .shape([](ShapeContext& c) {
        check_fits_out_type(c, 0, c.shape(0).size());
        c.set_shape(Shape());
      })
      .kernel([](KernelContext& k) { write_integers({k.input(0).size()}, k.output()); });

  define_measure(registry, "Rank", "The number of axes of a tensor.", "output: int32")
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .kernel([](KernelContext& k) { write_integers({k.input(0).rank()}, k.output()); });

  registry.define("ConcatOffset", "For each of several shapes, where a tensor of it starts in their concatenation.")
      .signature("concat_dim: int32, shape: N*shape_type", "offset: N*shape_type")
      .type("shape_type", kIntegers, DType::int32)
      .shape(offsets_shape)
      .kernel(offsets_kernel)
      .no_gradient("it works on shapes");

  registry.define("BroadcastArgs", "The shape that two shapes broadcast to.")
      .signature("s0: T, s1: T", "r0: T")
      .type("T", kIntegers, DType::int32)
      .shape([](ShapeContext& c) {
        const Shape first = c.sizes(0);
        c.set_shape({broadcast(first, c.sizes(1)).rank()});
      })
      .kernel([](KernelContext& k) {
        write_integers(broadcast(k.input(0).integers(), k.input(1).integers()).dims(), k.output());
      })
      .never_fails()
      .no_gradient("it works on shapes");

  registry.define("BroadcastGradientArgs", "For each of two shapes, the axes to sum over to undo their broadcasting.")
      .signature("s0: T, s1: T", "r0: T, r1: T")
      .type("T", kIntegers, DType::int32)
      .shape(repeated_axes_shape)
      .kernel([](KernelContext& k) {
        const Dims first = k.input(0).integers();
        const Dims second = k.input(1).integers();
        write_integers(repeated_axes(first, second), k.output(0));
        write_integers(repeated_axes(second, first), k.output(1));
      })
      .never_fails()
      .no_gradient("it works on shapes");
}

}  // namespace gradscope::ops
