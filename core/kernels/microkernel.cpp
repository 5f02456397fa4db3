#include "core/kernels/microkernel.h"

#include <array>

#include "core/kernels/simd.h"

// A tile of 2 × 16 results stays in eight registers. V8 spills any larger tile, and it runs a 4 × 8 tile more slowly,
// since each splat costs it an extra instruction. This file is also compiled alone with relaxed SIMD, into a module
// that has neither data nor a stack, so it must use neither.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::kLanes, simd::load, simd::splat, simd::store;

constexpr size_t kVectorsPerRow = kPanelWidth / kLanes;
using TileRow = std::array<Floats, kVectorsPerRow>;

[[gnu::always_inline]] inline Floats multiply_add(Floats a, Floats b, Floats sum) {
#ifdef __wasm_relaxed_simd__
  return __builtin_wasm_relaxed_madd_f32x4(a, b, sum);
#else
  return sum + (a * b);
#endif
}

[[gnu::always_inline]] inline void store_row(const TileRow& sums, float* to, bool accumulate) {
  if (accumulate) {
    for (size_t i = 0; i < kVectorsPerRow; ++i) store(to + (i * kLanes), load(to + (i * kLanes)) + sums[i]);
  } else {
    for (size_t i = 0; i < kVectorsPerRow; ++i) store(to + (i * kLanes), sums[i]);
  }
}

}  // namespace

#ifdef __wasm_relaxed_simd__
[[clang::export_name("microkernel")]]
#endif
void microkernel(const PanelProduct& product) {
  const size_t advance = product.steps_per_iteration;
  const size_t panel_advance = advance * kVectorsPerRow;
  const float* const panel_end = product.panel + (product.depth * kPanelWidth);
  const float* a = product.a;
  float* result = product.result;
  for (size_t rows = product.rows;; rows -= 2, a += 2 * product.a_stride, result += 2 * product.result_stride) {
    TileRow upper{};
    TileRow lower{};
    const float* first = a;
    const float* second = rows > 1 ? a + product.a_stride : a;
    const float* panel = product.panel;
    const auto step = [&](size_t index) {
      const Floats x = splat(first[index]);
      const Floats y = splat(second[index]);
      for (size_t i = 0; i < kVectorsPerRow; ++i) {
        const Floats weights = load(panel + (i * kLanes));
        upper[i] = multiply_add(x, weights, upper[i]);
        lower[i] = multiply_add(y, weights, lower[i]);
      }
      panel += panel_advance;
      return panel != panel_end;
    };
    // Without a test between the steps, V8 would do all their loads first and run out of registers.
#pragma GCC unroll 1
    while (step(0) && step(1) && step(2) && step(3)) {
      first += advance;
      second += advance;
    }
    store_row(upper, result, product.accumulate);
    if (rows > 1) store_row(lower, result + product.result_stride, product.accumulate);
    if (rows <= 2) return;
  }
}

}  // namespace gradscope::kernels
