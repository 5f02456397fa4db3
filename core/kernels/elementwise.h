#pragma once

#include <span>

#include "core/base/elementwise_kernel.h"
#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Applies the elementwise kernel `function` to `inputs`, which are broadcast to the shape of `out`.
/// `out` may share the buffer of an input of its own size and dtype.
void apply_elementwise(ElementwiseKernel function, std::span<const Tensor> inputs, Tensor& out, float parameter);

}  // namespace gradscope::kernels
