#include "core/base/value.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace gradscope {
namespace {

/// Rounds to whichever of the two neighbouring floats has a last bit of 1, unless the number is a float already.
/// Rounding that float to half precision gives the same as rounding the number itself; the nearest float may not.
float rounded_to_odd(double number) {
  const auto nearest = static_cast<float>(number);
  if (nearest == number || !std::isfinite(nearest)) return nearest;
  const uint32_t toward_zero = std::bit_cast<uint32_t>(nearest) - (std::abs(nearest) > std::abs(number) ? 1 : 0);
  return std::bit_cast<float>(toward_zero | 1U);
}

template <class From>
[[noreturn]] void refuse_literal(DType dtype, From number) {
  fail(Code::invalid_argument, dtype, " cannot hold the literal ", number,
       "; use a whole number in its range, or cast");
}

/// Converts one number of a literal. A float type rounds it, and an integer type refuses a number that it cannot hold.
template <class To, class From>
To convert_literal(From number) {
  if constexpr (Half<To>) {
    return To::nearest(rounded_to_odd(static_cast<double>(number)));
  } else if constexpr (std::integral<To>) {
    // Both bounds are 0 or a power of two, so a double holds them exactly.
    constexpr auto kLeast = static_cast<double>(std::numeric_limits<To>::min());
    constexpr double kEnd = 2 * static_cast<double>(uint64_t{1} << (std::numeric_limits<To>::digits - 1));
    const auto real = static_cast<double>(number);
    const bool fits = real >= kLeast && real < kEnd && real == std::trunc(real);
    // The largest int64s round up to the end of the range, but every int64 that is not negative fits 64 bits.
    const bool has_same_bits = std::integral<From> && sizeof(To) == sizeof(From) && real > 0;
    if (!fits && !has_same_bits) refuse_literal(dtype_of<To>, number);
    return static_cast<To>(number);
  } else {
    return static_cast<To>(number);
  }
}

bool holds_numbers(DType dtype) { return kNumbers.contains(dtype) || dtype == DType::uint64; }

/// Converts a uint8 or uint64 literal to float64.
Tensor as_float64(const Tensor& literal) {
  Tensor numbers(DType::float64, literal.shape());
  for (int64_t i = 0, size = literal.size(); i < size; ++i) numbers.mutable_data<double>()[i] = literal.number_at(i);
  return numbers;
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
  return is_literal_ && holds_numbers(tensor_.dtype()) ? for_numbers : tensor_.dtype();
}

Value Value::laid_out_as(const Shape& shape) const {
  if (!shape.has_rank()) return *this;
  Dims dims = shape.dims();
  const auto unknown = std::ranges::find(dims, kUnknown);
  if (unknown != dims.end()) {
    *unknown = 1;
    const int64_t known = Shape(dims).size();
    *unknown = known > 0 ? tensor_.size() / known : kUnknown;
  }
  Value laid_out = *this;
  if (Shape(dims).size() == tensor_.size()) laid_out.tensor_ = tensor_.reshaped(dims);
  return laid_out;
}

Tensor Value::as(DType dtype) const {
  require(static_cast<bool>(tensor_), "expected a tensor, but got an empty Tensor object");
  if (tensor_.dtype() == dtype) return tensor_;
  require(is_literal_, "expected a tensor of ", dtype, ", but got ", tensor_.dtype());
  if (tensor_.size() == 0) return {dtype, tensor_.shape()};
  const bool are_truths = dtype == DType::boolean && tensor_.dtype() == DType::uint8;
  require(are_truths || (holds_numbers(dtype) && holds_numbers(tensor_.dtype())), "expected ", dtype,
          ", but the literal holds ",
          holds_numbers(tensor_.dtype()) ? std::string("numbers") : name_of(tensor_.dtype()));
  const Tensor numbers = kPromoted.contains(tensor_.dtype()) ? as_float64(tensor_) : tensor_;
  Tensor converted(dtype, tensor_.shape());
  visit_among<double, int64_t>(numbers.dtype(), [&]<class From>() {
    const std::span<const From> elements = numbers.elements<From>();
    visit_stored(dtype, [&]<class To>() {
      std::ranges::transform(elements, converted.mutable_data<To>(), convert_literal<To, From>);
    });
  });
  return converted;
}

}  // namespace gradscope
