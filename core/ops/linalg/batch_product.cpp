#include "core/ops/linalg/batch_product.h"

#include "core/kernels/matmul.h"

namespace gradscope::ops {
namespace {

/// Where the matrix starts, in a factor, that goes into the product's matrix number `index`.
int64_t matrix_offset(const Tensor& factor, const Tensor& product, int64_t index) {
  int64_t offset = 0;
  int64_t stride = factor.dim(-1) * factor.dim(-2);
  for (int64_t axis = -3; axis >= -factor.rank(); --axis) {
    if (factor.dim(axis) > 1) offset += index % product.dim(axis) * stride;
    index /= product.dim(axis);
    stride *= factor.dim(axis);
  }
  return offset;
}

}  // namespace

void multiply_batches(const Tensor& a, bool transpose_a, const Tensor& b, bool transpose_b, Tensor& product) {
  if (a.size() == 0 || b.size() == 0) {
    fill_zeros(product);
    return;
  }
  const int64_t columns = product.dim(-1);
  const int64_t depth = a.dim(transpose_a ? -2 : -1);
  // Matrices that all meet the same b are one tall matrix.
  const bool is_tall = !transpose_a && b.size() == depth * columns;
  const int64_t rows = is_tall ? product.size() / columns : product.dim(-2);
  visit_number(product.dtype(), [&]<class T>() {
    for (int64_t i = 0; i * rows * columns < product.size(); ++i) {
      T* const result = product.mutable_data<T>() + (i * rows * columns);
      kernels::matmul<T>(
          {.data = a.data<T>() + matrix_offset(a, product, i), .stride = a.dim(-1), .transposed = transpose_a},
          {.data = b.data<T>() + matrix_offset(b, product, i), .stride = b.dim(-1), .transposed = transpose_b},
          {.data = result, .stride = columns, .rows = rows, .columns = columns, .depth = depth});
    }
  });
}

}  // namespace gradscope::ops
