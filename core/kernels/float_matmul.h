#pragma once

#include "core/kernels/matmul.h"

namespace gradscope::kernels {

/// Our own float32 product, which measures faster than Eigen's in wasm. No size is 0.
void float_matmul(const Factor<float>& a, const Factor<float>& b, const Product<float>& product);

}  // namespace gradscope::kernels
