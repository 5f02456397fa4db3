#pragma once

#include <string>
#include <vector>

#include "core/base/tensor.h"

namespace gradscope {

/// A tensor, or a literal: numbers that take the dtype of the place where they are used.
class Value {
 public:
  Value(Tensor tensor) : tensor_(std::move(tensor)) {}
  Value(double number);
  Value(int number);
  Value(int64_t number);
  Value(bool truth);
  Value(const char* text);
  Value(const Dims& numbers);
  Value(const std::vector<double>& numbers);

  /// Takes a float64, int64, uint64, uint8, bool or string tensor as a literal. Bytes of 0 and 1 can be bools too.
  static Value literal(Tensor elements);

  bool is_literal() const { return is_literal_; }
  /// Returns the dtype of a tensor, or of a literal of bools or strings. For a literal of numbers, returns
  /// `for_numbers`.
  DType dtype_or(DType for_numbers) const;
  /// Converts a literal, refusing what `dtype` cannot hold. A tensor must have that dtype already.
  Tensor as(DType dtype) const;
  /// Reshapes a vector to `shape`, which may have one unknown size. Returns the vector as it is if it does not fit.
  Value laid_out_as(const Shape& shape) const;

 private:
  Tensor tensor_;
  bool is_literal_ = false;
};

}  // namespace gradscope
