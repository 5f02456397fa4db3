#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Says how an update is combined with the existing element. Integers wrap. `add` is OR for bools, and joins strings.
enum class Combine : uint8_t { assign, add, sub, mul, div, min, max };

/// Says what to do with an index that is out of range: throw, skip its row, or skip it only if it is negative.
enum class BadIndices : uint8_t { refuse, skip, skip_negative };

/// The offsets of the rows that some indices select in a tensor. A row is the slice that remains once an index has
/// fixed the leading axes. Every index is checked here, before anything is written, so a bad index leaves the target
/// unchanged. Calling `locate` again reuses the memory.
class Rows {
 public:
  /// The offset of a bad index that is to be skipped.
  static constexpr uint32_t kSkipped = UINT32_MAX;

  /// Finds the rows for `count` indices of `depth` coordinates each, which address the axes of `shape` from
  /// `first_axis` on. The offsets are relative to a block, which is the slice that remains once the axes before
  /// `first_axis` are fixed.
  void locate(const Tensor& indices, int64_t count, int64_t depth, const Shape& shape, BadIndices policy,
              int64_t first_axis = 0);

  /// Returns where each row starts, in elements.
  std::span<const uint32_t> offsets() const { return offsets_; }
  /// Returns the number of elements in a row.
  size_t width() const { return width_; }
  bool skips_any() const { return skips_any_; }

 private:
  template <class Index>
  void find_offsets(const Tensor& indices, size_t depth, const Shape& shape, BadIndices policy, size_t first_axis);

  std::vector<uint32_t> offsets_;
  size_t width_ = 0;
  bool skips_any_ = false;
};

/// Combines the rows of `updates` into `rows` of `target`, in order. An integer division by zero is refused before
/// anything is written. Float updates may be a Stream.
void scatter(Combine how, const Rows& rows, const Tensor& updates, Tensor& target);
/// Combines `update` into `target` element by element. The two tensors have the same size.
void combine(Combine how, const Tensor& update, Tensor& target);
/// Copies `rows` of `source` to `out`, one after another. A skipped row gives zeros.
void gather(const Rows& rows, const Tensor& source, Tensor& out);
/// Gathers from each block of `source`, where no row may be skipped. Both `rows` and the blocks are divided into
/// `batches` equal groups, and each group of rows is gathered from every block of the matching group.
void gather_blocks(const Rows& rows, int64_t batches, int64_t blocks_per_batch, const Tensor& source, Tensor& out);

}  // namespace gradscope::kernels
