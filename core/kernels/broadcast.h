#pragma once

#include <array>

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Reads the elements of a tensor as if it had been broadcast to a larger shape, a block at a time.
class BroadcastReader {
 public:
  BroadcastReader() = default;
  /// `to` has at least one element.
  BroadcastReader(DType dtype, const Shape& from, const Shape& to);

  /// After how many elements the reading starts over, if the tensor is a scalar or a row that is only repeated; else 0.
  size_t period() const;
  /// Whether all blocks of this size are alike, so that one reading serves for them all.
  bool repeats_every(size_t block) const { return period() != 0 && block % period() == 0; }
  /// Gives `count` elements from `first` on: in place if they lie side by side, or else copied to `buffer`.
  const std::byte* read(const std::byte* elements, size_t first, size_t count, std::byte* buffer) const;

 private:
  struct Axis {
    size_t size;
    /// In bytes; 0 where the tensor repeats.
    size_t stride;
  };

  /// Each axis has a size of two or more, so no tensor within the limit has as many.
  static constexpr size_t kMostAxes = 32;

  /// The innermost axis comes first. Neighbours that both repeat, or both do not, are merged.
  std::array<Axis, kMostAxes> axes_;
  size_t rank_ = 0;
  size_t width_ = 0;
};

/// The largest block of at most `most` elements that is a whole number of the readers' longest period that fits.
size_t block_size_for(std::span<const BroadcastReader> readers, size_t most);

}  // namespace gradscope::kernels
