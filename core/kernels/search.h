#pragma once

#include "core/base/tensor.h"

// These kernels find positions of elements. They write int32 or int64, according to the dtype of the output tensor.
namespace gradscope::kernels {

/// Finds the first position of the largest or smallest element along an axis, which must not be empty. It ignores NaNs.
void find_extremes(const Tensor& from, int64_t axis, bool largest, Tensor& positions);

/// Finds the largest numbers of each row, as many as `values` has room for, in descending order. Equal numbers keep
/// their order, and NaN counts as the largest.
void find_largest(const Tensor& from, Tensor& values, Tensor& positions);

/// The flat positions of the elements that are not zero or false.
Dims find_nonzero(const Tensor& from);

struct Distinct {
  /// Where each distinct value first occurs. Every NaN is distinct.
  Dims firsts;
  /// For each element, the index of its value in `firsts`.
  Dims groups;
};
Distinct find_distinct(const Tensor& from);

void write_positions(const Dims& positions, Tensor& to);

}  // namespace gradscope::kernels
