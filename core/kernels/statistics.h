#pragma once

#include <cstdint>
#include <span>

#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Summary statistics of a tensor. Every field but `non_finite` describes only the finite elements.
struct Moments {
  int64_t finite = 0;
  int64_t non_finite = 0;
  int64_t zeros = 0;
  double mean = 0;
  /// The population standard deviation.
  double deviation = 0;
  double least = 0;
  double most = 0;
};

/// Computes the statistics of a float32 or float64 tensor.
Moments moments_of(const Tensor& tensor);

/// Treats a float32 or float64 tensor as `[outer, units, inner]`. Marks each unit that has an element strictly between
/// the bounds, and returns the number of such elements.
int64_t mark_units_between(const Tensor& tensor, double low, double high, int64_t inner, std::span<uint8_t> marks);

}  // namespace gradscope::kernels
