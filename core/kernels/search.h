#pragma once

#include "core/base/tensor.h"

// Finding positions. They are written as int32 or int64, whichever the tensor for them holds.
namespace gradscope::kernels {

/// The first position of the largest or smallest element along an axis, which must not be empty. NaNs are passed over.
void find_extremes(const Tensor& from, int64_t axis, bool largest, Tensor& positions);

/// The largest numbers of each row in falling order, as many as `values` has room for. Of equal ones the earlier comes
/// first, and NaN counts as the largest.
void find_largest(const Tensor& from, Tensor& values, Tensor& positions);

/// The flat positions of the elements that are not zero or false.
Dims find_nonzero(const Tensor& from);

struct Distinct {
  /// Where each distinct value first occurs. Every NaN is distinct.
  Dims firsts;
  /// For each element, which of those it equals.
  Dims groups;
};
Distinct find_distinct(const Tensor& from);

void write_positions(const Dims& positions, Tensor& to);

}  // namespace gradscope::kernels
