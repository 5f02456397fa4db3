#pragma once

#include <array>

#include "core/base/tensor.h"

namespace gradscope {

inline constexpr size_t kHistogramBins = 16;

/// A summary of a tensor's elements. All but `count` and the shares are about the finite ones.
struct Statistics {
  double count = 0;
  /// This is the Euclidean norm.
  double norm = 0;
  double mean = 0;
  double deviation = 0;
  double least = 0;
  double most = 0;
  double zero_share = 0;
  double non_finite_share = 0;
  /// This is the share of all elements that are NaN. They count in `non_finite_share` too.
  double nan_share = 0;
  /// The bins divide the range equally, and each holds its share of the elements. A large tensor is sampled at 512
  /// elements.
  std::array<float, kHistogramBins> histogram{};

  bool is_finite() const { return non_finite_share == 0; }
  bool is_all_zero() const { return count > 0 && zero_share == 1; }
  double largest_size() const { return std::max(-least, most); }
};

/// Returns the statistics of a tensor of numbers or bools.
Statistics statistics_of(const Tensor& tensor);
/// Returns the statistics of the elements of two tensors together.
Statistics merged(const Statistics& a, const Statistics& b);

}  // namespace gradscope
