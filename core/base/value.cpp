#include "core/base/value.h"

#include <cmath>
#include <limits>
#include <utility>

namespace gradscope {
namespace {

template <class To, class From>
To convert_exactly(From number) {
  if constexpr (std::integral<To>) {
    // The minimum is a power of two, so a double holds both bounds exactly.
    constexpr auto kLeast = static_cast<double>(std::numeric_limits<To>::min());
    bool fits = false;
    if constexpr (std::integral<From>) {
      fits = std::in_range<To>(number);
    } else {
      fits = number >= kLeast && number < -kLeast && number == std::trunc(number);
    }
    require(fits, dtype_of<To>, " cannot hold the literal ", number, "; use a whole number in its range, or cast");
  }
  return static_cast<To>(number);
}

}  // namespace

Value::Value(double number) : tensor_(Tensor::of<double>({}, {number})), is_literal_(true) {}
Value::Value(int number) : Value(int64_t{number}) {}
Value::Value(int64_t number) : tensor_(Tensor::of<int64_t>({}, {number})), is_literal_(true) {}
Value::Value(bool truth) : tensor_(Tensor::of<bool>({}, {truth})), is_literal_(true) {}
Value::Value(const char* text) : tensor_(Tensor::of<std::string>({}, {text})), is_literal_(true) {}
Value::Value(const Dims& numbers) : tensor_(Tensor::of<int64_t>({std::ssize(numbers)}, numbers)), is_literal_(true) {}
Value::Value(const std::vector<double>& numbers)
    : tensor_(Tensor::of<double>({std::ssize(numbers)}, numbers)), is_literal_(true) {}

Value Value::literal(Tensor elements) {
  Value value(std::move(elements));
  value.is_literal_ = true;
  return value;
}

DType Value::dtype_or(DType for_numbers) const {
  return is_literal_ && kNumbers.contains(tensor_.dtype()) ? for_numbers : tensor_.dtype();
}

Tensor Value::as(DType dtype) const {
  require(static_cast<bool>(tensor_), "expected a tensor, but got an empty Tensor object");
  if (tensor_.dtype() == dtype) return tensor_;
  require(is_literal_, "expected a tensor of ", dtype, ", but got ", tensor_.dtype());
  if (tensor_.size() == 0) return {dtype, tensor_.shape()};
  require(kNumbers.contains(dtype) && kNumbers.contains(tensor_.dtype()), "expected ", dtype,
          ", but the literal holds ",
          kNumbers.contains(tensor_.dtype()) ? std::string("numbers") : name_of(tensor_.dtype()));
  Tensor converted(dtype, tensor_.shape());
  visit_among<double, int64_t>(tensor_.dtype(), [&]<class From>() {
    visit_number(dtype, [&]<class To>() {
      std::ranges::transform(tensor_.elements<From>(), converted.mutable_data<To>(), convert_exactly<To, From>);
    });
  });
  return converted;
}

}  // namespace gradscope
