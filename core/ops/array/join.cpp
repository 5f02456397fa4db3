// Ops that join tensors along an axis or split one apart. The gradient of a join is a split, and the reverse.
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope::ops {
namespace {

/// Steps through the layouts of the parts within the joined tensor. For Pack and Unpack, the parts lack the joined
/// axis.
class PartCursor {
 public:
  PartCursor(const Shape& whole, int64_t axis, bool parts_have_axis)
      : layout_(kernels::row_major(whole)), axis_(whole.axis(axis)), parts_have_axis_(parts_have_axis) {
    const auto stride = layout_.strides.begin() + static_cast<ptrdiff_t>(axis_);
    stride_ = *stride;
    if (!parts_have_axis) layout_.strides.erase(stride);
  }

  const kernels::Layout& layout() const { return layout_; }
  void move_past(const Tensor& part) { layout_.offset += stride_ * (parts_have_axis_ ? part.dim(axis_) : 1); }

 private:
  kernels::Layout layout_;
  int64_t axis_;
  int64_t stride_;
  bool parts_have_axis_;
};

void join(std::span<const Tensor> parts, int64_t axis, Tensor& whole) {
  PartCursor cursor(whole.shape(), axis, parts[0].rank() == whole.rank());
  for (const Tensor& part : parts) {
    kernels::copy_into(part, whole, cursor.layout());
    cursor.move_past(part);
  }
}

void take_apart(const Tensor& whole, int64_t axis, std::span<Tensor> parts) {
  if (parts.empty()) return;
  PartCursor cursor(whole.shape(), axis, parts[0].rank() == whole.rank());
  for (Tensor& part : parts) {
    kernels::copy_from(whole, cursor.layout(), part);
    cursor.move_past(part);
  }
}

/// Concat takes its axis before the parts, and ConcatV2 after them.
size_t first_part(const Node& node) { return node.def->inputs[0].is_list() ? 0 : 1; }
size_t axis_input(const Node& node) { return first_part(node) == 1 ? 0 : node.inputs.size() - 1; }

void concat_shape(ShapeContext& c) {
  const size_t count = c.input_count() - 1;
  require(count > 0, "there is nothing to concatenate");
  const auto axis = scalar_integer(c, axis_input(c.node()));
  Shape common = Shape::unknown();
  int64_t total = 0;
  for (size_t i = 0; i < count; ++i) {
    const Shape& part = c.shape(first_part(c.node()) + i);
    require(part.rank() != 0, "values[", i, "] is a scalar, which has no axis to join along; use Pack");
    const bool placed = axis && part.has_rank();
    const Shape others = placed ? part.with(part.axis(*axis), kUnknown) : Shape::of_rank(part.rank());
    require(common.compatible_with(others), "values[", i, "] has shape ", part, " but those before it have ", common,
            "; only their sizes along the axis may differ");
    common = merge(common, others);
    total = add_sizes(total, placed ? part[*axis] : kUnknown);
  }
  c.set_shape(axis && common.has_rank() ? common.with(common.axis(*axis), total) : common);
}

void concat_kernel(KernelContext& k) {
  const auto parts = k.inputs().subspan(first_part(k.node()), k.inputs().size() - 1);
  join(parts, k.input(axis_input(k.node())).integers()[0], k.output());
}

/// How long each part of a concatenation is along its axis.
Input part_lengths(const Backward& b, const Outputs& parts, Output axis) {
  const auto known_axis = known_integers(axis);
  const Shape& whole = b.output().shape();
  const bool placed = known_axis && whole.has_rank();
  if (placed) {
    Dims lengths;
    for (const Output part : parts) lengths.push_back(part.shape()[known_axis->front()]);
    if (std::ranges::count(lengths, kUnknown) <= 1) return lengths;
  }
  Outputs shapes;
  for (const Output part : parts) shapes.push_back(shape_of(b.scope, part));
  const Output lengths_by_axis = pack(b.scope, shapes, {{"axis", 1}});
  if (placed) return gather_nd(b.scope, lengths_by_axis, Dims{whole.axis(known_axis->front())});
  const Output axis32 = as_int32(b.scope, axis);
  const Output position = floor_mod(b.scope, axis32, rank(b.scope, b.output()));
  return gather_nd(b.scope, lengths_by_axis, pack(b.scope, Outputs{position}));
}

Outputs concat_gradients(const Backward& b) {
  Outputs parts = b.node().inputs;
  const Output axis = parts[axis_input(b.node())];
  parts.erase(parts.begin() + static_cast<ptrdiff_t>(axis_input(b.node())));
  const Input lengths = part_lengths(b, parts, axis);
  return split_v(b.scope, b.dy(), lengths, as_int32(b.scope, axis), {{"num_split", int64_t{std::ssize(parts)}}});
}

Output concat_gradient(const Backward& b) { return b.once(concat_gradients)[b.wrt - first_part(b.node())]; }

Output rejoin(const Backward& b, Output axis) {
  const Outputs dys = b.dys();
  return dys.size() == 1 ? dys[0] : concat_v2(b.scope, dys, axis);
}

void split_shape(ShapeContext& c) {
  const Shape& whole = c.with_rank_at_least(1, 1);
  const auto axis = scalar_integer(c, 0);
  Shape part = Shape::of_rank(whole.rank());
  if (axis && whole.has_rank()) {
    const int64_t length = whole[*axis];
    const auto count = static_cast<int64_t>(c.output_count());
    require(length == kUnknown || length % count == 0, "num_split is ", count, ", which does not evenly divide axis ",
            *axis, " of shape ", whole, "; use SplitV for parts of different sizes");
    part = whole.with(*axis, length == kUnknown ? kUnknown : length / count);
  }
  for (size_t i = 0; i < c.output_count(); ++i) c.set_shape(i, part);
}

/// The length of each part, with a -1 replaced by what the others leave of `total`.
Dims resolve_lengths(Dims lengths, int64_t total) {
  int64_t given = 0;
  for (const int64_t length : lengths) {
    require(length >= -1, "size_splits must hold sizes or one -1, not ", length);
    given = add_sizes(given, std::max<int64_t>(length, 0));
  }
  const auto wildcards = std::ranges::count(lengths, -1);
  require(wildcards <= 1, "only one of size_splits may be -1, but they are ", lengths);
  if (total == kUnknown) return lengths;
  require(wildcards == 1 ? given <= total : given == total, "size_splits ", lengths, " must add up to ", total,
          ", the size of the axis");
  std::ranges::replace(lengths, -1, total - given);
  return lengths;
}

void split_v_shape(ShapeContext& c) {
  const Shape& whole = c.with_rank_at_least(0, 1);
  const size_t count = c.output_count();
  require(count > 0, "num_split must be at least 1");
  const int64_t listed = c.with_rank(1, 1)[0];
  require(sizes_compatible(listed, static_cast<int64_t>(count)), "num_split is ", count, " but size_splits has ",
          listed, " entries");
  const auto axis = scalar_integer(c, 2);
  const int64_t position = axis && whole.has_rank() ? whole.axis(*axis) : kUnknown;
  const auto given = c.integers(1);
  const int64_t total = position == kUnknown ? kUnknown : whole[position];
  const Dims lengths = given ? resolve_lengths(*given, total) : Dims(count, kUnknown);
  for (size_t i = 0; i < count; ++i) {
    c.set_shape(i, position == kUnknown ? Shape::of_rank(whole.rank()) : whole.with(position, lengths[i]));
  }
}

void pack_shape(ShapeContext& c) {
  require(c.input_count() > 0, "there is nothing to pack");
  Shape common = Shape::unknown();
  for (size_t i = 0; i < c.input_count(); ++i) {
    require(common.compatible_with(c.shape(i)), "values[", i, "] has shape ", c.shape(i), " but those before it have ",
            common, "; all must have the same shape");
    common = merge(common, c.shape(i));
  }
  c.set_shape(with_new_axis(common, c.attr<int64_t>("axis"), static_cast<int64_t>(c.input_count())));
}

Outputs pack_gradients(const Backward& b) {
  return unpack(b.scope, b.dy(), {{"num", b.attr<int64_t>("N")}, {"axis", b.attr<int64_t>("axis")}});
}

void unpack_shape(ShapeContext& c) {
  const Shape& whole = c.with_rank_at_least(0, 1);
  Shape part = Shape::unknown();
  if (whole.has_rank()) {
    const int64_t axis = whole.axis(c.attr<int64_t>("axis"));
    require(sizes_compatible(whole[axis], c.attr<int64_t>("num")), "num is ", c.output_count(), " but must be ",
            whole[axis], ", the size of axis ", axis, " of shape ", whole);
    part = whole.slice(0, axis) + whole.slice(axis + 1);
  }
  for (size_t i = 0; i < c.output_count(); ++i) c.set_shape(i, part);
}

}  // namespace

void define_join_ops(Registry& registry) {
  registry.define("ConcatV2", "Joins tensors along an axis that they have.")
      .signature("values: N*T, axis: Tidx", "output: T")
      .shape(concat_shape)
      .takes_stored_dtypes()
      .kernel(concat_kernel)
      .layout({.tensors = 0b1, .axis_numbers = 0b10})
      .never_fails()
      .gradient(concat_gradient);

  registry.define("Concat", "Joins tensors along an axis that they have, which is given first.")
      .signature("concat_dim: int32, values: N*T", "output: T")
      .shape(concat_shape)
      .takes_stored_dtypes()
      .kernel(concat_kernel)
      .never_fails()
      .gradient(nullptr, concat_gradient);

  registry.define("Split", "Cuts a tensor along an axis into equal parts.")
      .signature("split_dim: int32, value: T", "output: num_split*T")
      .attr("num_split", AttrKind::integer)
      .shape(split_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { take_apart(k.input(1), k.input(0).scalar<int32_t>(), k.outputs()); })
      .layout({.tensors = 0b10, .axis_numbers = 0b1})
      .never_fails()
      .gradient(nullptr, [](const Backward& b) { return rejoin(b, b.input(0)); });

  registry.define("SplitV", "Cuts a tensor along an axis into parts of the given sizes, one of which may be -1.")
      .signature("value: T, size_splits: Tlen, split_dim: int32", "output: num_split*T")
      .attr("num_split", AttrKind::integer)
      .shape(split_v_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { take_apart(k.input(0), k.input(2).scalar<int32_t>(), k.outputs()); })
      .layout({.tensors = 0b1, .axis_numbers = 0b100})
      .never_fails()
      .gradient([](const Backward& b) { return rejoin(b, b.input(2)); });

  registry.define("Pack", "Stacks tensors of one shape along a new axis.")
      .signature("values: N*T", "output: T")
      .attr("axis", 0)
      .shape(pack_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { join(k.inputs(), k.attr<int64_t>("axis"), k.output()); })
      .never_fails()
      .gradient([](const Backward& b) { return b.once(pack_gradients)[b.wrt]; });

  registry.define("Unpack", "Takes a tensor apart along an axis, which the parts lack.")
      .signature("value: T", "output: num*T")
      .attr("num", AttrKind::integer)
      .attr("axis", 0)
      .shape(unpack_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { take_apart(k.input(0), k.attr<int64_t>("axis"), k.outputs()); })
      .never_fails()
      .gradient([](const Backward& b) { return pack(b.scope, b.dys(), b.node().copy_attrs({"axis"})); });
}

}  // namespace gradscope::ops
