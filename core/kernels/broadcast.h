#pragma once

#include <array>

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Reads the elements of a tensor as if it had been broadcast to a larger shape, a block at a time.
class BroadcastReader {
 public:
  BroadcastReader() = default;
  /// Prepares to read a tensor of shape `from` as shape `to`, which must have at least one element.
  BroadcastReader(DType dtype, const Shape& from, const Shape& to);

  /// Returns the number of elements after which the values repeat, if the tensor is a scalar or a single repeated row.
  /// Returns 0 for any other broadcast.
  size_t period() const;
  /// Returns whether all blocks of this size hold the same values, so that only the first needs to be read.
  bool repeats_every(size_t block) const { return period() != 0 && block % period() == 0; }
  /// Returns `count` elements, starting at `first`. They are read in place if contiguous, or else copied to `buffer`.
  const std::byte* read(const std::byte* elements, size_t first, size_t count, std::byte* buffer) const;

 private:
  struct Axis {
    size_t size;
    /// The stride is in bytes, and is 0 along an axis where the tensor repeats.
    size_t stride;
  };

  /// Axes of size 1 are dropped, so no tensor within the size limit needs this many.
  static constexpr size_t kMaxAxes = 32;

  /// The innermost axis comes first. Adjacent axes are merged if both are broadcast or neither is.
  std::array<Axis, kMaxAxes> axes_;
  size_t rank_ = 0;
  size_t width_ = 0;
};

/// Returns the largest block size up to `most` that is a multiple of the readers' longest period. Periods longer than
/// `most` are ignored.
size_t block_size_for(std::span<const BroadcastReader> readers, size_t most);

}  // namespace gradscope::kernels
