#include "core/kernels/matmul.h"

#include <algorithm>
#include <concepts>
#include <type_traits>

// Eigen would put up to 256 KB of packed blocks on the stack, which is small in wasm.
#define EIGEN_STACK_ALLOCATION_LIMIT 8192
#include <Eigen/Core>

#include "core/kernels/crew.h"

namespace gradscope::kernels {
namespace {

/// Calls the blocked product that lies under Eigen's `a * b`. The operator would also bring in a matrix-vector and a
/// coefficient-wise product for each pair of storage orders, and the wasm has no room for those.
template <int OrderOfA, int OrderOfB>
void add_blocked_product(const Factor<double>& a, const Factor<double>& b, const Product<double>& product) {
  using T = double;
  using Eigen::Dynamic, Eigen::Index, Eigen::RowMajor;
  using Blocking = Eigen::internal::gemm_blocking_space<RowMajor, T, T, Dynamic, Dynamic, Dynamic>;
  using Gemm =
      Eigen::internal::general_matrix_matrix_product<Index, T, OrderOfA, false, T, OrderOfB, false, RowMajor, 1>;
  const auto rows = static_cast<Index>(product.rows);
  const auto columns = static_cast<Index>(product.columns);
  const auto depth = static_cast<Index>(product.depth);
  Blocking blocking(rows, columns, depth, /*num_threads=*/1, /*l3_blocking=*/true);
  Gemm::run(rows, columns, depth, a.data, static_cast<Index>(a.stride), b.data, static_cast<Index>(b.stride),
            product.data, /*resIncr=*/1, static_cast<Index>(product.stride), /*alpha=*/T{1}, blocking);
}

void add_product(const Factor<double>& a, const Factor<double>& b, const Product<double>& product) {
  using Eigen::ColMajor, Eigen::RowMajor;
  if (a.transposed) {
    (b.transposed ? add_blocked_product<ColMajor, ColMajor> : add_blocked_product<ColMajor, RowMajor>)(a, b, product);
  } else {
    (b.transposed ? add_blocked_product<RowMajor, ColMajor> : add_blocked_product<RowMajor, RowMajor>)(a, b, product);
  }
}

/// Unsigned arithmetic wraps, where Eigen's signed arithmetic would be undefined.
template <std::integral T>
void add_product(const Factor<T>& a, const Factor<T>& b, const Product<T>& product) {
  using Unsigned = std::make_unsigned_t<T>;
  const auto element = [](const Factor<T>& factor, int64_t row, int64_t column) {
    const int64_t index = factor.transposed ? (column * factor.stride) + row : (row * factor.stride) + column;
    return static_cast<Unsigned>(factor.data[index]);
  };
  for (int64_t row = 0; row < product.rows; ++row) {
    T* sums = product.data + (row * product.stride);
    for (int64_t step = 0; step < product.depth; ++step) {
      const Unsigned weight = element(a, row, step);
      for (int64_t column = 0; column < product.columns; ++column) {
        sums[column] = static_cast<T>(static_cast<Unsigned>(sums[column]) + (weight * element(b, step, column)));
      }
    }
  }
}

}  // namespace

template <class T>
void matmul(const Factor<T>& a, const Factor<T>& b, const Product<T>& product) {
  if (product.rows == 0 || product.columns == 0) return;
  if (!product.accumulate && (product.depth == 0 || !std::same_as<T, float>)) {
    for (int64_t row = 0; row < product.rows; ++row) {
      std::fill_n(product.data + (row * product.stride), product.columns, T{0});
    }
  }
  if (product.depth == 0) return;
  if constexpr (std::same_as<T, float>) {
    shared_matmul(a, b, product);
  } else {
    add_product(a, b, product);
  }
}

template void matmul(const Factor<float>&, const Factor<float>&, const Product<float>&);
template void matmul(const Factor<double>&, const Factor<double>&, const Product<double>&);
template void matmul(const Factor<int32_t>&, const Factor<int32_t>&, const Product<int32_t>&);
template void matmul(const Factor<int64_t>&, const Factor<int64_t>&, const Product<int64_t>&);

}  // namespace gradscope::kernels
