#pragma once

#include "core/base/elementwise_kernel.h"
#include "core/base/tensor.h"

// These functions convert between a dtype in kPromoted and the wider dtype that it is computed in. Promoting widens a
// number. Demoting narrows it again, which rounds a float and wraps an integer.
namespace gradscope::kernels {

ElementwiseKernel promoting_kernel(DType stored);
ElementwiseKernel demoting_kernel(DType stored);
/// Returns a kernel from float32 to float32 that rounds to the nearest number that the dtype `half` can hold.
ElementwiseKernel rounding_kernel(DType half);

/// Both functions write to their second tensor, which must have at least as many elements as the first.
void promote(const Tensor& stored, Tensor& wide);
void demote(const Tensor& wide, Tensor& stored);

/// Both functions return a converted copy, or the tensor itself if it needs no conversion.
Tensor promoted(const Tensor& tensor);
Tensor demoted(const Tensor& tensor, DType stored);

}  // namespace gradscope::kernels
