#pragma once

#include "core/kernels/matmul.h"

namespace gradscope::kernels {

/// Our own float32 product, which measures faster than Eigen's in wasm.
void float_matmul(const MatrixProduct& product, std::span<const Matrices> batch);

}  // namespace gradscope::kernels
