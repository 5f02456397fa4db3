// Ops that move the positions within blocks of space to the batch axis and back. Each is the other's gradient.
#include "core/ops/array/array.h"
#include "core/ops/array/margins.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

enum class Toward : uint8_t { batch, space };

int64_t whole_blocks(int64_t length, int64_t block, std::string_view what) {
  if (length == kUnknown) return kUnknown;
  require(length % block == 0, what, ", ", length, ", is not divisible by ", block, ", which block_shape asks for");
  return length / block;
}

Shape blocked_shape(ShapeContext& c, Toward toward) {
  const int64_t spatial = c.with_rank(1, 1)[0];
  const auto margins = margins_of(c, 2);
  require(sizes_compatible(spatial, c.with_rank(2, 2)[0]), c.input_name(2), " has shape ", c.shape(2),
          ", but must have a pair for each of the ", spatial, " entries of block_shape");
  const Shape& input = c.with_rank_at_least(0, add_sizes(spatial, 1));
  const auto blocks = c.integers(1);
  if (!blocks || !input.has_rank()) return Shape::of_rank(input.rank());

  Dims dims = input.dims();
  int64_t positions = 1;
  for (size_t i = 0; i < blocks->size(); ++i) {
    const int64_t block = (*blocks)[i];
    require(block > 0, "block_shape ", *blocks, " must be positive");
    positions = multiply_sizes(positions, block);
    int64_t& length = dims[i + 1];
    if (!margins) {
      length = kUnknown;
    } else if (toward == Toward::batch) {
      length = whole_blocks(add_sizes(length, both_margins(*margins, i)), block, "the padded size of an axis");
    } else {
      length = inner_length(multiply_sizes(length, block), *margins, i);
    }
  }
  dims[0] =
      toward == Toward::batch ? multiply_sizes(dims[0], positions) : whole_blocks(dims[0], positions, "the batch size");
  return dims;
}

/// Describes where the elements of the batched tensor lie in the padded spatial tensor.
struct Blocking {
  Shape padded;
  /// The layout of the unpadded spatial tensor within `padded`.
  kernels::Layout inside;
  /// The sizes to copy: first those of a block, and then those of the batched tensor for one position in the block.
  Dims box;
  kernels::Layout batched;
};

Blocking blocking_of(const KernelContext& k, const Shape& spatial) {
  const Dims blocks = k.input(1).integers();
  const Dims margins = k.input(2).integers();
  Dims dims = spatial.dims();
  Dims corner(dims.size());
  for (size_t i = 0; i < blocks.size(); ++i) {
    dims[i + 1] += both_margins(margins, i);
    corner[i + 1] = margins[2 * i];
  }
  Blocking blocking{dims, kernels::row_major(dims, corner), blocks, {}};
  Dims strides = blocking.inside.strides;
  for (size_t i = 0; i < blocks.size(); ++i) {
    blocking.batched.strides.push_back(strides[i + 1]);
    strides[i + 1] *= blocks[i];
    dims[i + 1] /= blocks[i];
  }
  blocking.box.insert(blocking.box.end(), dims.begin(), dims.end());
  blocking.batched.strides.insert(blocking.batched.strides.end(), strides.begin(), strides.end());
  return blocking;
}

void space_to_batch_kernel(KernelContext& k) {
  const auto [shape, inside, box, batched] = blocking_of(k, k.input(0).shape());
  Tensor padded = Tensor::zeros(k.output().dtype(), shape);
  kernels::copy_into(k.input(0), padded, inside);
  kernels::copy_box(box, padded, batched, k.output(), kernels::row_major(box));
}

void batch_to_space_kernel(KernelContext& k) {
  const auto [shape, inside, box, batched] = blocking_of(k, k.output().shape());
  Tensor padded(k.output().dtype(), shape);
  kernels::copy_box(box, k.input(0), kernels::row_major(box), padded, batched);
  kernels::copy_from(padded, inside, k.output());
}

}  // namespace

void define_block_ops(Registry& registry) {
  registry.define("SpaceToBatchND", "Pads the spatial axes, and makes a batch entry of each position within a block.")
      .signature("input: T, block_shape: Tblock_shape, paddings: Tpaddings", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(blocked_shape(c, Toward::batch)); })
      .takes_stored_dtypes()
      .kernel(space_to_batch_kernel)
      .gradient([](const Backward& b) { return batch_to_space_nd(b.scope, b.dy(), b.input(1), b.input(2)); });

  registry.define("BatchToSpaceND", "Interleaves batch entries into blocks of the spatial axes, and crops those.")
      .signature("input: T, block_shape: Tblock_shape, crops: Tcrops", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(blocked_shape(c, Toward::space)); })
      .takes_stored_dtypes()
      .kernel(batch_to_space_kernel)
      .gradient([](const Backward& b) { return space_to_batch_nd(b.scope, b.dy(), b.input(1), b.input(2)); });
}

}  // namespace gradscope::ops
