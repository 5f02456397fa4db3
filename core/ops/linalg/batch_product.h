#pragma once

#include "core/base/tensor.h"

namespace gradscope::ops {

/// Multiplies the matrices in the last two axes. The axes before them broadcast to those of `product`.
void multiply_batches(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b, Tensor& product);

}  // namespace gradscope::ops
