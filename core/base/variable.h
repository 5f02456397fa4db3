#pragma once

#include <string>

#include "core/base/tensor.h"

namespace gradscope {

/// The variable behind a resource tensor. Its value is copied on write: a read shares the elements, and a write copies
/// them only if the result of a read is still held.
class Variable final : public Storage {
 public:
  /// Makes a variable without a value and returns its handle.
  static Tensor create(std::string name, DType dtype, Shape declared_shape);
  static Variable& of(const Tensor& handle);

  Variable(std::string name, DType dtype, Shape declared_shape);

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  const Shape& declared_shape() const { return declared_shape_; }
  /// Returns the shape of the value, or the declared shape while there is no value.
  const Shape& shape() const { return value_ ? value_.shape() : declared_shape_; }
  bool is_initialized() const { return static_cast<bool>(value_); }

  const Tensor& read() const;
  /// Returns the value, or a null tensor if the variable is uninitialised.
  const Tensor& value_if_any() const { return value_; }
  /// Returns the value for changing in place. Do every check before calling it, so that a refused op writes nothing.
  Tensor& write();
  /// Refuses a value of another dtype, or one that does not fit the declared shape.
  void check_assignable(const Tensor& value) const;
  void assign(Tensor value);
  /// Restores an earlier value, without checks. A null tensor makes the variable uninitialised again.
  void reset(Tensor value) { value_ = std::move(value); }

  /// Makes a separate variable that starts with this one's value, and returns its handle.
  Tensor fork() const;

 private:
  std::string name_;
  DType dtype_;
  Shape declared_shape_;
  Tensor value_;
};

}  // namespace gradscope
