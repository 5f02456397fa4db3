#pragma once

#include "core/base/tensor.h"
#include "core/kernels/window.h"

namespace gradscope::kernels {

/// `sum(convolve(input, filter) · output)` is linear in each of its three parts, and its derivative by one part is
/// made of the other two. By `output` that is the convolution itself; by `input` and `filter`, its two gradients.
enum class Part : uint8_t { input, filter, output };

/// Images have their channels last.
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
/// For floats and int32, which wraps.
void convolve(Convolution parts, Part wanted);
/// The same with a row-major filter of `[height, width, channels, outputs per channel]`. For floats.
void convolve_depthwise(Convolution parts, Part wanted);

}  // namespace gradscope::kernels
