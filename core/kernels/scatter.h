#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// How an update meets the element that it lands on. Integers wrap; `add` also ors bools and joins strings.
enum class Combine : uint8_t { assign, add, sub, mul, div, min, max };

enum class BadIndices : uint8_t { refuse, skip, skip_negative };

/// The rows of a tensor that some indices name, all checked. A row is what is left once an index has fixed the
/// leading axes. Locating again reuses the memory.
class Rows {
 public:
  /// The offset of a bad index that is to be skipped.
  static constexpr uint32_t kSkipped = UINT32_MAX;

  /// `indices` holds `count` indices of `depth` coordinates each, into the axes of `shape` from `first_axis` on.
  /// Offsets then count from the start of a block: what is left once the axes before that one are fixed.
  void locate(const Tensor& indices, int64_t count, int64_t depth, const Shape& shape, BadIndices policy,
              int64_t first_axis = 0);

  /// Where each row starts, in elements.
  std::span<const uint32_t> offsets() const { return offsets_; }
  /// Elements per row.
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
/// The same for one update as large as `target`.
void combine(Combine how, const Tensor& update, Tensor& target);
/// Copies `rows` of `source` to `out`, one after another. A skipped row gives zeros.
void gather(const Rows& rows, const Tensor& source, Tensor& out);
/// The same from each block of `source`, with no row skipped. Both `rows` and the blocks fall into `batches` equal
/// groups, and each group of rows is taken from every block of its own group.
void gather_blocks(const Rows& rows, int64_t batches, int64_t blocks_per_batch, const Tensor& source, Tensor& out);

}  // namespace gradscope::kernels
