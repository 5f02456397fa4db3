#pragma once

#include "core/base/elementwise_kernel.h"

// The transcendental functions that models spend their time in. Each has a float32 and a float64 loop of one operand.
namespace gradscope::kernels {

extern const ElementwiseKernels kExp;
extern const ElementwiseKernels kLog;
extern const ElementwiseKernels kTanh;
extern const ElementwiseKernels kErf;
/// 1 / (1 + e⁻ˣ).
extern const ElementwiseKernels kSigmoid;

}  // namespace gradscope::kernels
