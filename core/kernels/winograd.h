#pragma once

#include "core/kernels/convolution.h"

namespace gradscope::kernels {

/// Computes the output, or the input's gradient, of a float32 convolution with a 3 × 3 filter and a stride of 1, in 4/9
/// of the multiplications. Returns false, and leaves the result to be overwritten, if the convolution is of another
/// kind or too small to gain, or if a result is not finite: this method turns an infinity into NaN.
bool convolve_by_winograd(Convolution& parts, Part wanted);

}  // namespace gradscope::kernels
