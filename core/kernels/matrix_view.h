#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>

namespace gradscope::kernels {

/// A list of element offsets into a tensor. The limit on a tensor's size keeps them within 32 bits.
using Offsets = std::span<const int32_t>;

/// Treats up to four axes of a tensor as a single axis, in row-major order.
class FlatAxis {
 public:
  struct Axis {
    int64_t size = 1;
    int64_t stride = 1;
  };

  /// The outermost axis comes first. No size is 0.
  FlatAxis(std::initializer_list<Axis> axes);

  size_t size() const { return size_; }
  /// Returns whether all positions are the same distance apart.
  bool has_uniform_stride() const { return rank_ <= 1; }
  bool is_contiguous() const { return has_uniform_stride() && stride() == 1; }
  /// The stride of the innermost axis.
  ptrdiff_t stride() const { return static_cast<ptrdiff_t>(axes_[0].stride); }
  /// Writes the offsets of `count` positions, starting at `first`, to `buffer`, and returns them.
  Offsets offsets(size_t first, size_t count, int32_t* buffer) const;

 private:
  /// The innermost axis comes first here, and adjacent axes are merged if one stride can describe both.
  std::array<Axis, 4> axes_;
  size_t rank_ = 0;
  size_t size_ = 1;
};

/// A tensor seen as a matrix: an element lies at the sum of its row's offset and its column's. This describes a plain
/// or transposed matrix, a filter with its axes in any order, and the patches of an image, all without a copy.
struct MatrixView {
  FlatAxis rows;
  FlatAxis columns;

  MatrixView transposed() const { return {.rows = columns, .columns = rows}; }
};

/// Copies a block of a view to a row-major matrix whose rows are `stride` apart.
void pack_block(const float* from, Offsets rows, Offsets columns, float* to, size_t stride);

/// Copies a block of a view to panels for the microkernel, one after another. The last is filled up with zeros.
void pack_panels(const float* from, Offsets rows, Offsets columns, float* to);

/// Copies or adds a row-major matrix, whose rows are `stride` apart, to a block of a view.
void unpack_block(const float* from, size_t stride, float* to, Offsets rows, Offsets columns, bool accumulate);

}  // namespace gradscope::kernels
