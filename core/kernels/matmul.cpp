#include "core/kernels/matmul.h"

#include <algorithm>
#include <concepts>
#include <memory>

// Eigen would put up to 256 KB of packed blocks on the stack, which is small in wasm.
#define EIGEN_STACK_ALLOCATION_LIMIT 8192
#include <Eigen/Core>

#include "core/kernels/float_matmul.h"

// Every dtype but float32 is copied to plain row-major matrices a block at a time, and multiplied there.
namespace gradscope::kernels {
namespace {

constexpr size_t kBlockSide = 256;

/// Calls the blocked product that lies under Eigen's `a * b`. The operator would also bring in a matrix-vector and a
/// coefficient-wise product, and the wasm has no room for those.
void add_product(const double* a, const double* b, double* result, size_t height, size_t width, size_t steps) {
  using T = double;
  using Eigen::Dynamic, Eigen::Index, Eigen::RowMajor;
  using Blocking = Eigen::internal::gemm_blocking_space<RowMajor, T, T, Dynamic, Dynamic, Dynamic>;
  using Gemm =
      Eigen::internal::general_matrix_matrix_product<Index, T, RowMajor, false, T, RowMajor, false, RowMajor, 1>;
  const auto rows = static_cast<Index>(height);
  const auto columns = static_cast<Index>(width);
  const auto depth = static_cast<Index>(steps);
  Blocking blocking(rows, columns, depth, /*num_threads=*/1, /*l3_blocking=*/true);
  Gemm::run(rows, columns, depth, a, depth, b, columns, result, /*resIncr=*/1, columns, /*alpha=*/T{1}, blocking);
}

/// Multiplies integer matrices as unsigned numbers, which wrap. In Eigen a signed overflow would be undefined.
template <std::unsigned_integral T>
void add_product(const T* a, const T* b, T* result, size_t height, size_t width, size_t steps) {
  for (size_t row = 0; row < height; ++row, result += width) {
    for (size_t step = 0; step < steps; ++step) {
      const T weight = *a++;
      for (size_t column = 0; column < width; ++column) result[column] += weight * b[(step * width) + column];
    }
  }
}

/// The offsets of the elements of the block of a view that starts at this row and column.
struct BlockOffsets {
  BlockOffsets(const MatrixView& view, size_t row, size_t column)
      : rows(view.rows.offsets(row, std::min(kBlockSide, view.rows.size() - row), buffer.data())),
        columns(view.columns.offsets(column, std::min(kBlockSide, view.columns.size() - column), &buffer[kBlockSide])) {
  }

  std::array<int32_t, 2 * kBlockSide> buffer;
  Offsets rows;
  Offsets columns;
};

template <class T>
[[gnu::noinline]] void gather(const void* from, const BlockOffsets& block, T* to) {
  for (const int32_t row : block.rows) {
    for (const int32_t column : block.columns) *to++ = static_cast<const T*>(from)[row + column];
  }
}

template <class T>
void multiply_in_blocks(const MatrixProduct& product, const Matrices& matrices) {
  const size_t depth = product.a.columns.size();
  const size_t side =
      std::min(kBlockSide, std::max({product.result.rows.size(), product.result.columns.size(), depth}));
  const auto buffer = std::make_unique_for_overwrite<T[]>(3 * side * side);  // NOLINT(*-avoid-c-arrays)
  T* const a = buffer.get();
  T* const b = a + (side * side);
  T* const sums = b + (side * side);
  for (size_t row = 0; row < product.result.rows.size(); row += kBlockSide) {
    for (size_t column = 0; column < product.result.columns.size(); column += kBlockSide) {
      const BlockOffsets block(product.result, row, column);
      std::fill_n(sums, block.rows.size() * block.columns.size(), T{0});
      for (size_t step = 0; step < depth; step += kBlockSide) {
        gather(matrices.a, {product.a, row, step}, a);
        gather(matrices.b, {product.b, step, column}, b);
        add_product(a, b, sums, block.rows.size(), block.columns.size(), std::min(kBlockSide, depth - step));
      }
      const T* sum = sums;
      for (const int32_t row_offset : block.rows) {
        for (const int32_t column_offset : block.columns) {
          T& element = static_cast<T*>(matrices.result)[row_offset + column_offset];
          element = product.accumulate ? element + *sum++ : *sum++;
        }
      }
    }
  }
}

}  // namespace

void matmul(DType dtype, const MatrixProduct& product, std::span<const Matrices> batch) {
  if (dtype == DType::float32) {
    float_matmul(product, batch);
    return;
  }
  auto* multiply = dtype == DType::int32 ? multiply_in_blocks<uint32_t> : multiply_in_blocks<uint64_t>;
  if (dtype == DType::float64) multiply = multiply_in_blocks<double>;
  for (const Matrices& matrices : batch) multiply(product, matrices);
}

}  // namespace gradscope::kernels
