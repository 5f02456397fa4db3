#pragma once

#include <cstddef>

#include "core/base/dtype.h"

namespace gradscope {

/// Computes an elementwise op over one block: `out[i] = f(in[0][i], in[1][i], …)` for `i < count`. All operands are
/// contiguous, and `out` may be one of them. `parameter` is the op's float attribute, if it has one.
using ElementwiseKernel = void (*)(const void* const* in, void* out, size_t count, float parameter);

inline constexpr size_t kMaxElementwiseOperands = 3;

/// The kernels of one elementwise op. The dtype of the op's last operand chooses among them.
struct ElementwiseKernels {
  ElementwiseKernel float32 = nullptr;
  ElementwiseKernel float64 = nullptr;
  ElementwiseKernel int32 = nullptr;
  ElementwiseKernel int64 = nullptr;
  ElementwiseKernel boolean = nullptr;
  ElementwiseKernel string = nullptr;

  /// Returns null if the op has no kernel for this dtype.
  ElementwiseKernel operator[](DType dtype) const;
};

}  // namespace gradscope
