// Ops that move elements about within their axes, or between space and channels.
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"

namespace gradscope::ops {
namespace {

void roll_shape(ShapeContext& c) {
  require(c.shape(1).rank() <= 1 && c.shape(1).compatible_with(c.shape(2)), "shift", c.shape(1), " and axis",
          c.shape(2), " must both be scalars, or vectors of one length");
  c.set_shape(c.with_rank_at_least(0, 1));
}

Tensor rolled(const Tensor& from, int64_t axis, int64_t shift) {
  const Shape& whole = from.shape();
  const int64_t length = whole[axis];
  const int64_t wrapping = ((shift % length) + length) % length;
  const auto at = [&](int64_t position) {
    kernels::Layout layout = kernels::row_major(whole);
    layout.offset = position * layout.strides[static_cast<size_t>(axis)];
    return layout;
  };
  Tensor to(from.dtype(), whole);
  kernels::copy_box(whole.with(axis, length - wrapping).dims(), from, at(0), to, at(wrapping));
  kernels::copy_box(whole.with(axis, wrapping).dims(), from, at(length - wrapping), to, at(0));
  return to;
}

void roll_kernel(KernelContext& k) {
  const Dims shifts = k.input(1).integers();
  const Dims axes = k.input(2).integers();
  Tensor result = k.input(0);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t axis = result.shape().axis(axes[i]);
    if (result.size() > 0) result = rolled(result, axis, shifts[i]);
  }
  k.output() = result;
}

void reverse_sequence_shape(ShapeContext& c) {
  const Shape& input = c.with_rank_at_least(0, 2);
  const int64_t count = c.with_rank(1, 1)[0];
  c.set_shape(input);
  if (!input.has_rank()) return;
  const int64_t batch = input.axis(c.attr<int64_t>("batch_dim"));
  require(batch != input.axis(c.attr<int64_t>("seq_dim")), "batch_dim and seq_dim must differ");
  require(sizes_compatible(count, input[batch]), "seq_lengths has ", count, " entries, but the batch has ",
          input[batch]);
}

void reverse_sequence_kernel(KernelContext& k) {
  const Shape& whole = k.input(0).shape();
  const int64_t batch = whole.axis(k.attr<int64_t>("batch_dim"));
  const int64_t sequence = whole.axis(k.attr<int64_t>("seq_dim"));
  copy_elements(k.input(0), 0, k.output(), 0, whole.size());
  kernels::Layout target = kernels::row_major(whole);
  const int64_t step = target.strides[static_cast<size_t>(sequence)];
  for (const int64_t length : k.input(1).integers()) {
    require(length >= 0 && length <= whole[sequence], "the length ", length, " is not in [0, ", whole[sequence], "]");
    kernels::Layout backwards{target.strides, target.offset + ((length - 1) * step)};
    backwards.strides[static_cast<size_t>(sequence)] = -step;
    kernels::copy_box(whole.with(batch, 1).with(sequence, length).dims(), k.input(0), backwards, k.output(), target);
    target.offset += target.strides[static_cast<size_t>(batch)];
  }
}

bool has_channels_first(const Node& node) { return node.attr<std::string>("data_format") == "NCHW"; }

int64_t whole_parts(int64_t length, int64_t part, std::string_view what) {
  if (length == kUnknown) return kUnknown;
  require(length % part == 0, what, ", ", length, ", is not divisible by ", part, ", which block_size asks for");
  return length / part;
}

enum class PixelsGoTo : uint8_t { depth, space };

bool moves_to_depth(const Node& node) { return parameters_of<PixelsGoTo>(node) == PixelsGoTo::depth; }

void shuffled_shape(ShapeContext& c) {
  const int64_t block = c.attr<int64_t>("block_size");
  require(block >= 2, "block_size must be at least 2, not ", block);
  const int64_t area = multiply_sizes(block, block);
  const size_t channels = has_channels_first(c.node()) ? 1 : 3;
  const bool to_depth = moves_to_depth(c.node());
  Dims dims = c.with_rank(0, 4).dims();
  for (size_t axis = 1; axis < dims.size(); ++axis) {
    const bool is_channels = axis == channels;
    const int64_t factor = is_channels ? area : block;
    const std::string_view what = is_channels ? "the number of channels" : "the height or width";
    dims[axis] = is_channels == to_depth ? multiply_sizes(dims[axis], factor) : whole_parts(dims[axis], factor, what);
  }
  c.set_shape(dims);
}

void shuffle_kernel(KernelContext& k) {
  const bool to_depth = moves_to_depth(k.node());
  const Shape& deep = (to_depth ? k.output() : k.input(0)).shape();
  const Dims wide = kernels::row_major((to_depth ? k.input(0) : k.output()).shape()).strides;
  const int64_t block = k.attr<int64_t>("block_size");

  // `box` is the deep tensor, with its channel axis split into the position in a block and the original channel.
  // `spread` says where those elements lie in the wide tensor.
  Dims box{deep[0], deep[1], deep[2], block, block, deep[3] / (block * block)};
  kernels::Layout spread{{wide[0], wide[1] * block, wide[2] * block, wide[1], wide[2], 1}};
  if (has_channels_first(k.node())) {
    box = {deep[0], block, block, deep[1] / (block * block), deep[2], deep[3]};
    spread.strides = {wide[0], wide[2], 1, wide[1], wide[2] * block, block};
  }
  const kernels::Layout packed = kernels::row_major(box);
  kernels::copy_box(box, k.input(0), to_depth ? spread : packed, k.output(), to_depth ? packed : spread);
}

}  // namespace

void define_rearranging_ops(Registry& registry) {
  registry.define("Roll", "Shifts elements along axes; those that leave at one end come back at the other.")
      .signature("input: T, shift: Tshift, axis: Taxis", "output: T")
      .shape(roll_shape)
      .aliasing_kernel(roll_kernel)
      .gradient([](const Backward& b) { return roll(b.scope, b.dy(), neg(b.scope, b.input(1)), b.input(2)); });

  registry.define("ReverseSequence", "Reverses the first seq_lengths[i] steps of sequence i, and leaves the rest.")
      .signature("input: T, seq_lengths: Tlen", "output: T")
      .type("Tlen", kIntegers, DType::int64)
      .attr("seq_dim", AttrKind::integer)
      .attr("batch_dim", int64_t{0})
      .shape(reverse_sequence_shape)
      .takes_stored_dtypes()
      .kernel(reverse_sequence_kernel)
      .gradient([](const Backward& b) {
        return reverse_sequence(b.scope, b.dy(), b.input(1), b.node().copy_attrs({"seq_dim", "batch_dim"}));
      });

  registry.define("SpaceToDepth", "Makes each square block of pixels one pixel, with all their channels.")
      .signature("input: T", "output: T")
      .attr("block_size", AttrKind::integer)
      .choice("data_format", "NHWC|NCHW", "NHWC")
      .parameters(PixelsGoTo::depth)
      .shape(shuffled_shape)
      .takes_stored_dtypes()
      .kernel(shuffle_kernel)
      .gradient([](const Backward& b) {
        const auto undo = moves_to_depth(b.node()) ? depth_to_space : space_to_depth;
        return undo(b.scope, b.dy(), b.node().copy_attrs({"block_size", "data_format"}));
      });
  registry.define_like("SpaceToDepth", "DepthToSpace", "Spreads each pixel's channels over a square block of pixels.")
      .parameters(PixelsGoTo::space);
}

}  // namespace gradscope::ops
