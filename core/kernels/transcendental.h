#pragma once

#include "core/base/loop.h"

// The transcendental functions that models spend their time in. Each has a float32 and a float64 loop of one operand.
namespace gradscope::kernels {

extern const Loops kExp;
extern const Loops kLog;
extern const Loops kTanh;
extern const Loops kErf;
/// 1 / (1 + e⁻ˣ).
extern const Loops kSigmoid;

}  // namespace gradscope::kernels
