#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/base/error.h"
#include "core/base/half.h"

namespace gradscope {

/// The type of a tensor's elements. The numbers are those of a GraphDef, so a dtype that the library cannot compute
/// with can still be kept and named.
enum class DType : int32_t {
  unknown = 0,
  float32 = 1,
  float64 = 2,
  int32 = 3,
  uint8 = 4,
  int16 = 5,
  int8 = 6,
  string = 7,
  int64 = 9,
  boolean = 10,
  bfloat16 = 14,
  uint16 = 17,
  float16 = 19,
  resource = 20,
  variant = 21,
  uint32 = 22,
  uint64 = 23,
};

enum class DTypeKind : uint8_t { other, floating, signed_integer, unsigned_integer, boolean, string };

struct DTypeInfo {
  std::string_view name;
  /// The size of one element in bytes, or 0 if tensors of this dtype cannot hold elements.
  uint8_t width = 0;
  DTypeKind kind = DTypeKind::other;
  /// For a dtype that has no kernels of its own, this is the dtype that kernels compute with instead.
  DType promoted = DType::unknown;
};

/// Returns a row for every dtype that a GraphDef can name, indexed by the dtype's number.
std::span<const DTypeInfo> dtype_table();

std::string name_of(DType dtype);
std::optional<DType> parse_dtype(std::string_view name);
void append_to(std::string& text, DType dtype);

/// Returns the size of one element in bytes.
size_t size_of(DType dtype);
/// Returns the dtype in which arithmetic on `dtype` is done. Half precision becomes float32, integers other than int32
/// and int64 become one of those two, and any other dtype stays as it is.
DType promoted(DType dtype);
/// These return the largest and the lowest finite number of a float or integer dtype. The limits of a 64-bit integer
/// are rounded to a double.
double largest_of(DType dtype);
double lowest_of(DType dtype);
/// Returns how many bits of a float dtype follow the binary point.
int fraction_bits(DType dtype);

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

inline constexpr DTypeSet kHalves{DType::float16, DType::bfloat16};
inline constexpr DTypeSet kFloats = kHalves | DTypeSet{DType::float32, DType::float64};
/// The types of indices, axes and sizes.
inline constexpr DTypeSet kIntegers{DType::int32, DType::int64};
inline constexpr DTypeSet kSmallIntegers{DType::uint8, DType::int8, DType::uint16, DType::int16, DType::uint32};
/// The types that have arithmetic. No signed type holds every uint64, so a uint64 is only moved, compared for equality
/// and cast.
inline constexpr DTypeSet kNumbers = kFloats | kIntegers | kSmallIntegers;
inline constexpr DTypeSet kNumbersAndBool = kNumbers | DTypeSet{DType::boolean};
/// The types whose elements all have one size.
inline constexpr DTypeSet kFixedWidth = kNumbersAndBool | DTypeSet{DType::uint64};
/// The types that `promoted` changes.
inline constexpr DTypeSet kPromoted = kHalves | kSmallIntegers | DTypeSet{DType::uint64};
/// The types whose tensors hold elements.
inline constexpr DTypeSet kValues = kFixedWidth | DTypeSet{DType::string};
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
inline constexpr DType dtype_of<Float16> = DType::float16;
template <>
inline constexpr DType dtype_of<BFloat16> = DType::bfloat16;
template <>
inline constexpr DType dtype_of<uint8_t> = DType::uint8;
template <>
inline constexpr DType dtype_of<int8_t> = DType::int8;
template <>
inline constexpr DType dtype_of<uint16_t> = DType::uint16;
template <>
inline constexpr DType dtype_of<int16_t> = DType::int16;
template <>
inline constexpr DType dtype_of<uint32_t> = DType::uint32;
template <>
inline constexpr DType dtype_of<uint64_t> = DType::uint64;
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

/// Like `visit_among`, for every dtype of a fixed width. `T` is the type that the elements are stored as.
template <class Action>
void visit_stored(DType dtype, Action&& action) {
  visit_among<double, float, int32_t, int64_t, bool, Float16, BFloat16, uint8_t, int8_t, uint16_t, int16_t, uint32_t,
              uint64_t>(dtype, action);
}

// The next three functions cover the types that kernels are written for. The runtime promotes other numbers to them.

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
