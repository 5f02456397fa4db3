#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/base/error.h"

namespace gradscope {

/// Numbered as in a GraphDef, so that a type we cannot compute with is still kept and named.
enum class DType : int32_t {
  unknown = 0,
  float32 = 1,
  float64 = 2,
  int32 = 3,
  string = 7,
  int64 = 9,
  boolean = 10,
  resource = 20,
  variant = 21,
};

std::string name_of(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
void append_to(std::string& text, DType dtype);

/// Bytes per element.
size_t size_of(DType dtype);

class DTypeSet {
 public:
  constexpr DTypeSet(std::initializer_list<DType> members) {
    for (const DType member : members) bits_ |= bit(member);
  }
  constexpr bool contains(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr DTypeSet operator|(DTypeSet other) const {
    other.bits_ |= bits_;
    return other;
  }
  constexpr bool operator==(const DTypeSet&) const = default;

 private:
  static constexpr uint32_t bit(DType dtype) {
    const auto number = static_cast<uint32_t>(dtype);
    return number < 32 ? 1U << number : 0;
  }
  uint32_t bits_ = 0;
};

void append_to(std::string& text, DTypeSet set);

inline constexpr DTypeSet kFloats{DType::float32, DType::float64};
inline constexpr DTypeSet kIntegers{DType::int32, DType::int64};
inline constexpr DTypeSet kNumbers = kFloats | kIntegers;
inline constexpr DTypeSet kNumbersAndBool = kNumbers | DTypeSet{DType::boolean};
/// The types whose tensors hold elements.
inline constexpr DTypeSet kValues = kNumbersAndBool | DTypeSet{DType::string};
/// The types whose scalar tensors stand for a variable or a list.
inline constexpr DTypeSet kHandles{DType::resource, DType::variant};
inline constexpr DTypeSet kAnything = kValues | kHandles;

template <class T>
inline constexpr DType dtype_of = DType::unknown;
template <>
inline constexpr DType dtype_of<float> = DType::float32;
template <>
inline constexpr DType dtype_of<double> = DType::float64;
template <>
inline constexpr DType dtype_of<int32_t> = DType::int32;
template <>
inline constexpr DType dtype_of<int64_t> = DType::int64;
template <>
inline constexpr DType dtype_of<bool> = DType::boolean;
template <>
inline constexpr DType dtype_of<std::string> = DType::string;

template <class T>
concept Element = dtype_of<T> != DType::unknown;

/// Calls `action.template operator()<T>()` with the one of `Types` that `dtype` stands for.
template <class... Types, class Action>
void visit_among(DType dtype, Action&& action) {
  const bool found = ((dtype == dtype_of<Types> && (action.template operator()<Types>(), true)) || ...);
  if (!found) fail(Code::unimplemented, "cannot compute this with ", dtype, " elements");
}

template <class Action>
void visit_float(DType dtype, Action&& action) {
  visit_among<float, double>(dtype, action);
}

template <class Action>
void visit_number(DType dtype, Action&& action) {
  visit_among<float, double, int32_t, int64_t>(dtype, action);
}

template <class Action>
void visit_value(DType dtype, Action&& action) {
  visit_among<float, double, int32_t, int64_t, bool, std::string>(dtype, action);
}

}  // namespace gradscope
