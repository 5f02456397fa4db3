#pragma once

#include <cstddef>

#include "core/base/dtype.h"

namespace gradscope {

/// An elementwise op over one block: `out[i] = f(in[0][i], in[1][i], …)` for `i < count`. All operands are
/// contiguous, and `out` may be one of them. `parameter` is the op's float attribute, if it has one.
using Loop = void (*)(const void* const* in, void* out, size_t count, float parameter);

inline constexpr size_t kMostLoopOperands = 3;

/// An op's loop for each type of its last operand.
struct Loops {
  Loop float32 = nullptr;
  Loop float64 = nullptr;
  Loop int32 = nullptr;
  Loop int64 = nullptr;
  Loop boolean = nullptr;
  Loop string = nullptr;

  /// Null where the op has none.
  Loop operator[](DType dtype) const;
};

}  // namespace gradscope
