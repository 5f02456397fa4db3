#pragma once

#include "core/base/tensor.h"
#include "core/kernels/window.h"

// Images have their channels last and are not empty. Padding is ignored, and no window may cover only padding.
namespace gradscope::kernels {

/// Finds each window's maximum. As in TensorFlow, NaNs are ignored and no result is below the lowest finite number.
void max_pool(const Window& window, const Tensor& images, Tensor& pooled);
/// Writes, for each window and channel, the position of the first maximum as an int32 offset into `images`.
void locate_maxima(const Window& window, const Tensor& images, Tensor& positions);

void average_pool(const Window& window, const Tensor& images, Tensor& pooled);
/// Shares each pooled element equally among its window, and adds the shares to `images`.
void spread_averages(const Window& window, const Tensor& pooled, Tensor& images);

}  // namespace gradscope::kernels
