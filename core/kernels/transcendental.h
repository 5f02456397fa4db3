#pragma once

#include "core/base/elementwise_kernel.h"

// These are the transcendental functions that models spend most time in. Each has a float32 and a float64 kernel.
namespace gradscope::kernels {

extern const ElementwiseKernels kExp;
extern const ElementwiseKernels kLog;
extern const ElementwiseKernels kTanh;
extern const ElementwiseKernels kErf;
/// 1 / (1 + e⁻ˣ).
extern const ElementwiseKernels kSigmoid;

}  // namespace gradscope::kernels
