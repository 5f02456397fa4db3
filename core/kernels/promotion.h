#pragma once

#include "core/base/elementwise_kernel.h"
#include "core/base/tensor.h"

// Between a dtype of kPromoted and the one that it is computed in. The way back rounds floats and wraps integers.
namespace gradscope::kernels {

ElementwiseKernel promoting_kernel(DType stored);
ElementwiseKernel demoting_kernel(DType stored);
/// From float32 to float32, giving only numbers that this half-precision dtype holds.
ElementwiseKernel rounding_kernel(DType half);

/// The second tensor has at least as many elements as the first.
void promote(const Tensor& stored, Tensor& wide);
void demote(const Tensor& wide, Tensor& stored);

/// These give the tensor itself if it has the wanted dtype.
Tensor promoted(const Tensor& tensor);
Tensor demoted(const Tensor& tensor, DType stored);

}  // namespace gradscope::kernels
