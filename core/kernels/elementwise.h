#pragma once

#include <span>

#include "core/base/loop.h"
#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Runs `loop` over `inputs`, broadcast to the shape of `out`. Allocates nothing.
/// `out` may share the buffer of an input of its own size and dtype.
void apply_loop(Loop loop, std::span<const Tensor> inputs, Tensor& out, float parameter);

/// Writes one element of `width` bytes `count` times.
void repeat(const std::byte* element, size_t width, std::byte* to, size_t count);

}  // namespace gradscope::kernels
