#pragma once

#include "core/kernels/matmul.h"

namespace gradscope::kernels {

/// Multiplies a batch of float32 matrices. In wasm this is faster than Eigen's product.
void float_matmul(const MatrixProduct& product, std::span<const Matrices> batch);

}  // namespace gradscope::kernels
