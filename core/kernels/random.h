#pragma once

#include "core/base/tensor.h"

namespace gradscope::kernels {

enum class Distribution : uint8_t {
  /// In [0, 1).
  uniform,
  normal,
  /// A normal one, drawn again while it is 2 or more from 0.
  truncated_normal,
};

/// A place in one of the streams of the Philox-4x32-10 generator.
struct RandomStream {
  uint64_t seed;
  uint64_t seed2;
  /// In blocks of 128 bits.
  uint64_t position;
};

/// Fills a float tensor, and returns the position for the next call. The stream is used as TensorFlow uses it, so an
/// exported graph draws the same numbers.
uint64_t fill_random(Distribution distribution, RandomStream stream, Tensor& out);

}  // namespace gradscope::kernels
