#pragma once

#include <bitset>

#include "core/base/limits.h"
#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Integers wrap, and a NaN wins a `max` or `min`. Of no elements the result is 0, 1, the lowest or the highest value.
enum class Reduction : uint8_t { sum, product, max, min };

using AxisSet = std::bitset<limits::kRank>;

/// Combines the numbers of `from` along `axes`. `to` has one element for each position on the other axes, and may
/// share the buffer of `from` if it is as large.
void reduce(Reduction reduction, const Tensor& from, AxisSet axes, Tensor& to);

/// An integer mean rounds toward zero. The mean of nothing is NaN, or 0 for integers.
void average(const Tensor& from, AxisSet axes, Tensor& to);

/// The square root of the sum of squares, even where a square is out of range. An integer one rounds down.
void euclidean_norm(const Tensor& from, AxisSet axes, Tensor& to);

struct ScanOptions {
  int64_t axis = 0;
  /// Leaves each element out of its own result.
  bool exclusive = false;
  bool reverse = false;
};

/// Running results along an axis. `to` has the shape of `from`, and shares no elements with it.
void running_sum(const Tensor& from, const ScanOptions& options, Tensor& to);
void running_product(const Tensor& from, const ScanOptions& options, Tensor& to);

}  // namespace gradscope::kernels
