#pragma once

#include "core/base/tensor.h"

// Images are `[batch, height, width, channels]`, and not empty.
namespace gradscope::kernels {

/// Says which points of a resized image line up with those of the original.
enum class Alignment : uint8_t {
  first_pixel,
  corner_pixels,
  /// The outer edges line up, and each pixel's value lies at its centre.
  edges,
};

/// Returns, for each resized pixel, the int32 index of the nearest original pixel within the whole batch.
Tensor nearest_pixels(Alignment alignment, const Shape& original, const Shape& resized);

/// Resizes images by bilinear interpolation. `original` may hold any numbers, and `resized` is float32.
void resize_bilinear(Alignment alignment, const Tensor& original, Tensor& resized);
/// Computes the gradient of `resize_bilinear`. Each float32 element of `resized` is added, with its interpolation
/// weights, to the four elements of `original` around it.
void spread_bilinear(Alignment alignment, const Tensor& resized, Tensor& original);

}  // namespace gradscope::kernels
