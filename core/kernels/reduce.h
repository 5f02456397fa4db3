#pragma once

#include <bitset>

#include "core/base/limits.h"
#include "core/base/tensor.h"

namespace gradscope::kernels {

/// Integers wrap, and a NaN makes a `max` or `min` NaN. With no elements, a sum is 0, a product is 1, a `max` is the
/// lowest value and a `min` is the highest.
enum class Reduction : uint8_t { sum, product, max, min };

using AxisSet = std::bitset<limits::kRank>;

/// Combines the numbers of `from` along `axes`. `to` has one element for each position on the other axes, and may
/// share the buffer of `from` if it is as large.
void reduce(Reduction reduction, const Tensor& from, AxisSet axes, Tensor& to);

/// Computes the mean along `axes`. An integer mean rounds toward zero. The mean of no elements is NaN, or 0 for
/// integers.
void average(const Tensor& from, AxisSet axes, Tensor& to);

/// Computes √Σx² along `axes`, even where a square would be out of range. An integer result rounds down.
void euclidean_norm(const Tensor& from, AxisSet axes, Tensor& to);

struct ScanOptions {
  int64_t axis = 0;
  /// Leaves each element out of its own result.
  bool exclusive = false;
  bool reverse = false;
};

/// These compute cumulative sums and products. `to` has the shape of `from`, and shares no elements with it.
void running_sum(const Tensor& from, const ScanOptions& options, Tensor& to);
void running_product(const Tensor& from, const ScanOptions& options, Tensor& to);

}  // namespace gradscope::kernels
