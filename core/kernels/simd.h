#pragma once

#include <cstdint>
#include <cstring>

// 128-bit vectors in the compiler's own notation, which gives wasm SIMD, SSE or NEON from one source.
namespace gradscope::kernels::simd {

using Floats [[gnu::vector_size(16)]] = float;
using Ints [[gnu::vector_size(16)]] = int32_t;

inline constexpr size_t kLanes = 4;

inline Floats load(const float* from) {
  Floats vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

inline void store(float* to, Floats vector) { std::memcpy(to, &vector, sizeof vector); }

inline Floats splat(float x) { return Floats{x, x, x, x}; }

}  // namespace gradscope::kernels::simd
