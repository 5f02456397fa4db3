#pragma once

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Describes where a box (a rectangular region) lies in a tensor. Its element `[i, j, …]` is at
/// `offset + i·strides[0] + j·strides[1] + …`.
/// A stride of 0 repeats an element, and a negative one runs backwards.
struct Layout {
  Dims strides;
  int64_t offset = 0;
};

/// The layout of a box whose first element is at `corner`, by default the origin, in a tensor of this shape.
Layout row_major(const Shape& shape, const Dims& corner = {});

/// Copies a box of any value type between two places that share no elements. Each must lie inside its tensor.
void copy_box(const Dims& box, const Tensor& from, const Layout& source, Tensor& to, const Layout& target);

/// Fills all of `to` with the elements of `from` that `source` picks.
void copy_from(const Tensor& from, const Layout& source, Tensor& to);
/// Writes all of `from` to the elements of `to` that `target` picks.
void copy_into(const Tensor& from, Tensor& to, const Layout& target);
/// Fills `to` by repeating `from`, which must broadcast to its shape.
void copy_broadcast(const Tensor& from, Tensor& to);

}  // namespace gradscope::kernels
