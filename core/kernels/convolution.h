#pragma once

#include "core/base/tensor.h"
#include "core/kernels/window.h"

namespace gradscope::kernels {

/// Names one of the three tensors of a convolution. `sum(convolve(input, filter) · output)` is linear in each of them,
/// so its derivative with respect to one depends only on the other two. For `output` that derivative is the convolution
/// itself, and for `input` and `filter` it is their gradient.
enum class Part : uint8_t { input, filter, output };

/// The tensors and the window of one convolution. The input and the output have their channels last, unless a function
/// says otherwise.
struct Convolution {
  Window window;
  Tensor input;
  Tensor filter;
  Tensor output;
  /// How far apart the filter's elements are stored along each of its axes. A filter that is computed is row-major.
  Dims filter_strides;

  Tensor& operator[](Part part) {
    if (part == Part::input) return input;
    return part == Part::filter ? filter : output;
  }
};

/// Fills the `wanted` part from the other two. The filter is `[…taps, input channels per group, output channels]`.
/// The dtype is a float type or int32, which wraps on overflow.
void convolve(Convolution parts, Part wanted);
/// Whether a convolution only mixes the channels of each pixel: every pixel is its own patch, and there are no groups.
bool only_mixes_channels(const Convolution& parts, int64_t input_channels);
/// Does the work of `convolve` for such a convolution whose images have their channels first, without transposing them.
void mix_leading_channels(Convolution parts, Part wanted);
/// Fills the `wanted` part of a depthwise convolution of floats. The filter is row-major, with the shape
/// `[height, width, channels, outputs per channel]`.
void convolve_depthwise(Convolution parts, Part wanted);

}  // namespace gradscope::kernels
