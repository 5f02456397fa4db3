#pragma once

#include "core/base/tensor.h"

// Images are `[batch, height, width, channels]`, and not empty.
namespace gradscope::kernels {

/// What a resized image has in common with the original.
enum class Alignment : uint8_t {
  first_pixel,
  corner_pixels,
  /// The outer edges, with each pixel's value at its centre.
  edges,
};

/// For each resized pixel, the int32 number of the nearest original one, counted through the batch.
Tensor nearest_pixels(Alignment alignment, const Shape& original, const Shape& resized);

/// `resized` is float32, and `original` holds any numbers.
void resize_bilinear(Alignment alignment, const Tensor& original, Tensor& resized);
/// Adds each float32 element of `resized` to the four of `original` that it would be made of, by their weights.
void spread_bilinear(Alignment alignment, const Tensor& resized, Tensor& original);

}  // namespace gradscope::kernels
