#pragma once

#include <cstdint>

namespace gradscope::kernels {

/// A row-major matrix as it is stored, and whether a product takes its transpose.
template <class T>
struct Factor {
  const T* data;
  /// Elements from one stored row to the next.
  int64_t stride;
  bool transposed = false;
};

/// The row-major result of multiplying a `rows × depth` matrix by a `depth × columns` one.
template <class T>
struct Product {
  T* data;
  int64_t stride;
  int64_t rows;
  int64_t columns;
  int64_t depth;
  /// Adds to what `data` holds, instead of replacing it.
  bool accumulate = false;
};

/// For float, double, int32_t and int64_t; integers wrap. The product must not overlap a factor.
template <class T>
void matmul(const Factor<T>& a, const Factor<T>& b, const Product<T>& product);

}  // namespace gradscope::kernels
