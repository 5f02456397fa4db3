#pragma once

#include "core/base/tensor.h"

namespace gradscope::ops {

/// One operand of a batched matrix product. The matrices are the last two axes of the tensor.
struct Factor {
  const Tensor& tensor;
  bool is_transposed = false;
  /// The stride of each axis, in elements. An empty list means row-major order.
  std::span<const int64_t> strides;
};

/// Multiplies the matrices of `a` and `b`. Their leading axes are broadcast to those of `product`.
void multiply_batches(const Factor& a, const Factor& b, Tensor& product);

}  // namespace gradscope::ops
