#include "core/base/variable.h"

namespace gradscope {

Variable::Variable(std::string name, DType dtype, Shape declared_shape)
    : name_(std::move(name)), dtype_(dtype), declared_shape_(std::move(declared_shape)) {}

Tensor Variable::create(std::string name, DType dtype, Shape declared_shape) {
  return {DType::resource, {}, std::make_shared<Variable>(std::move(name), dtype, std::move(declared_shape))};
}

Variable& Variable::of(const Tensor& handle) {
  require(handle.dtype() == DType::resource, "expected a variable, but got a ", handle.dtype(), " tensor");
  return static_cast<Variable&>(*handle.storage());
}

const Tensor& Variable::read() const {
  if (!value_) {
    fail(Code::failed_precondition, "variable '", name_,
         "' is uninitialized; run its initializer, restore its weights, or feed it");
  }
  return value_;
}

Tensor& Variable::write() {
  if (read().is_shared()) value_ = value_.clone();
  return value_;
}

void Variable::check_assignable(const Tensor& value) const {
  require(value.dtype() == dtype_, "variable '", name_, "' holds ", dtype_, ", not ", value.dtype());
  require(value.shape().compatible_with(declared_shape_), "variable '", name_, "' has shape ", declared_shape_,
          ", not ", value.shape(), "; declare it with unknown sizes if its shape is to change");
}

void Variable::assign(Tensor value) {
  check_assignable(value);
  value_ = std::move(value);
}

Tensor Variable::fork() const {
  Tensor handle = create(name_, dtype_, declared_shape_);
  of(handle).value_ = value_;
  return handle;
}

}  // namespace gradscope
