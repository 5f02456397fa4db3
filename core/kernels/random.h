#pragma once

#include "core/base/tensor.h"

namespace gradscope::kernels {

enum class Distribution : uint8_t {
  /// The numbers are uniform in [0, 1).
  uniform,
  normal,
  /// The numbers are normal, but one that lies 2 or more from 0 is drawn again.
  truncated_normal,
};

/// A place in one of the streams of the Philox-4x32-10 generator.
struct RandomStream {
  uint64_t seed;
  uint64_t seed2;
  /// The position counts blocks of 128 bits.
  uint64_t position;
};

// A stream is used as TensorFlow uses it, so an exported graph draws the same numbers.

/// The stream that a stateless op draws from, given its two seeds.
RandomStream stream_of_seeds(uint64_t first, uint64_t second);

/// Fills a float tensor, and returns the position for the next call.
uint64_t fill_random(Distribution distribution, RandomStream stream, Tensor& out);

/// Fills an integer tensor from `[least, least + count)`, and returns the position for the next call. A count of 0
/// stands for every value of the dtype.
uint64_t fill_random_integers(RandomStream stream, int64_t least, uint64_t count, Tensor& out);

}  // namespace gradscope::kernels
