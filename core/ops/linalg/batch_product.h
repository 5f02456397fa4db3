#pragma once

#include "core/base/tensor.h"

namespace gradscope::ops {

/// One side of a product of matrices, which are the last two axes of a tensor.
struct Factor {
  const Tensor& tensor;
  bool is_transposed = false;
  /// How far apart the elements lie along each axis. Empty for row-major order.
  std::span<const int64_t> strides;
};

/// The axes before the matrices broadcast to those of `product`.
void multiply_batches(const Factor& a, const Factor& b, Tensor& product);

}  // namespace gradscope::ops
