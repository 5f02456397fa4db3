#pragma once

#include "core/base/tensor.h"
#include "core/kernels/window.h"

// Images have their channels last and are not empty. Padding takes no part, and no window lies wholly on it.
namespace gradscope::kernels {

/// As in TensorFlow, a NaN is passed over and no result is below the lowest finite number.
void max_pool(const Window& window, const Tensor& images, Tensor& pooled);
/// For each pooled element, the int32 position in all of `images` of its window's first maximum.
void locate_maxima(const Window& window, const Tensor& images, Tensor& positions);

void average_pool(const Window& window, const Tensor& images, Tensor& pooled);
/// Shares each pooled element equally among its window, and adds the shares to `images`.
void spread_averages(const Window& window, const Tensor& pooled, Tensor& images);

}  // namespace gradscope::kernels
