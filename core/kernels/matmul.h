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
  /// Whether elements of the result may lie on one another, as an image's patches do. This needs `accumulate`.
  bool result_overlaps = false;
};

/// Where the matrices of one product start. The result shares no element with a factor or with another result.
struct Matrices {
  const void* a;
  const void* b;
  void* result;
};

/// Multiplies each of a batch of matrices with one layout. For float32, float64, int32 and int64; integers wrap.
void matmul(DType dtype, const MatrixProduct& product, std::span<const Matrices> batch);

}  // namespace gradscope::kernels
