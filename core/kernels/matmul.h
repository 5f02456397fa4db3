#pragma once

#include "core/base/dtype.h"
#include "core/kernels/matrix_view.h"

namespace gradscope::kernels {

/// The layout of `result = a · b`.
struct MatrixProduct {
  MatrixView a;
  MatrixView b;
  MatrixView result;
  /// Whether to add to the result instead of replacing it.
  bool accumulate = false;
  /// Whether several elements of the result may share an address, as an image's patches do. This needs `accumulate`.
  bool result_overlaps = false;
};

/// Where the matrices of one product start. The result shares no element with a factor or with another result.
struct Matrices {
  const void* a;
  const void* b;
  void* result;
};

/// Computes a batch of products that share one layout. The dtype is float32, float64, int32 or int64, and integers
/// wrap.
void matmul(DType dtype, const MatrixProduct& product, std::span<const Matrices> batch);

}  // namespace gradscope::kernels
