#include "core/ops/linalg/batch_product.h"

#include "core/kernels/matmul.h"

namespace gradscope::ops {
namespace {

/// Returns the size and stride of one axis of a factor. `axis` is negative, and counts from the end.
kernels::FlatAxis::Axis axis_of(const Factor& factor, int64_t axis) {
  const int64_t size = factor.tensor.dim(axis);
  if (!factor.strides.empty()) return {size, factor.strides.end()[static_cast<ptrdiff_t>(axis)]};
  int64_t stride = 1;
  for (int64_t inner = -1; inner > axis; --inner) stride *= factor.tensor.dim(inner);
  return {size, stride};
}

kernels::MatrixView view_of(const Factor& factor) {
  return {.rows = {axis_of(factor, factor.is_transposed ? -1 : -2)},
          .columns = {axis_of(factor, factor.is_transposed ? -2 : -1)}};
}

/// Returns the address of the factor's matrix that goes into matrix number `index` of the product.
const void* matrix_of(const Factor& factor, const Tensor& product, int64_t index) {
  int64_t offset = 0;
  for (int64_t axis = -3; axis >= -factor.tensor.rank(); --axis) {
    if (factor.tensor.dim(axis) > 1) offset += index % product.dim(axis) * axis_of(factor, axis).stride;
    index /= product.dim(axis);
  }
  return factor.tensor.data<std::byte>() + (static_cast<size_t>(offset) * size_of(product.dtype()));
}

}  // namespace

void multiply_batches(const Factor& a, const Factor& b, Tensor& product) {
  if (a.tensor.size() == 0 || b.tensor.size() == 0) {
    fill_zeros(product);
    return;
  }
  const int64_t columns = product.dim(-1);
  // If every matrix of `a` is multiplied by the same matrix `b`, then `a` can be treated as one tall matrix.
  const bool is_tall = !a.is_transposed && a.strides.empty() && b.tensor.size() == a.tensor.dim(-1) * columns;
  const int64_t rows = is_tall ? product.size() / columns : product.dim(-2);
  kernels::MatrixProduct layout{
      .a = view_of(a), .b = view_of(b), .result = {.rows = {{rows, columns}}, .columns = {{columns, 1}}}};
  if (is_tall) layout.a.rows = {{rows, a.tensor.dim(-1)}};

  const int64_t count = product.size() / (rows * columns);
  const size_t matrix_bytes = product.bytes() / static_cast<size_t>(count);
  std::array<kernels::Matrices, 256> batch;
  for (int64_t index = 0; index < count;) {
    size_t size = 0;
    for (; size < batch.size() && index < count; ++size, ++index) {
      batch[size] = {.a = matrix_of(a, product, index),
                     .b = matrix_of(b, product, index),
                     .result = product.mutable_data<std::byte>() + (static_cast<size_t>(index) * matrix_bytes)};
    }
    kernels::matmul(product.dtype(), layout, std::span(batch).first(size));
  }
}

}  // namespace gradscope::ops
