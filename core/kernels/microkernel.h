#pragma once

#include <cstddef>

namespace gradscope::kernels {

/// The right factor of a float32 product is packed into panels of this many columns, each stored row after row.
inline constexpr size_t kPanelWidth = 16;

/// The product of a `rows × depth` matrix, whose rows are contiguous, and one panel. Neither size is 0.
struct PanelProduct {
  const float* a;
  ptrdiff_t a_stride;
  const float* panel;
  float* result;
  ptrdiff_t result_stride;
  size_t rows;
  size_t depth;
  /// Whether to add to the result instead of replacing it.
  bool accumulate;
  /// This is always 4. It is a field because a constant lets the compiler rewrite the addresses in a way that slows V8.
  size_t steps_per_iteration = 4;
};

/// The innermost loop of all float32 matrix products and convolutions.
void microkernel(const PanelProduct& product);

/// Calls `microkernel` through its address. The wasm build puts a faster version there on engines that can run it.
inline void multiply_panel(const PanelProduct& product) {
  static const volatile auto address = &microkernel;
  address(product);
}

}  // namespace gradscope::kernels
