#include "core/base/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace gradscope {
namespace {

constexpr auto kDTypeTable = std::to_array<DTypeInfo>({
    {"unknown"},
    {"float32", 4, DTypeKind::floating},
    {"float64", 8, DTypeKind::floating},
    {"int32", 4, DTypeKind::signed_integer},
    {"uint8", 1, DTypeKind::unsigned_integer, DType::int32},
    {"int16", 2, DTypeKind::signed_integer, DType::int32},
    {"int8", 1, DTypeKind::signed_integer, DType::int32},
    {"string", sizeof(std::string), DTypeKind::string},
    {"complex64"},
    {"int64", 8, DTypeKind::signed_integer},
    {"bool", 1, DTypeKind::boolean},
    {"qint8"},
    {"quint8"},
    {"qint32"},
    {"bfloat16", 2, DTypeKind::floating, DType::float32},
    {"qint16"},
    {"quint16"},
    {"uint16", 2, DTypeKind::unsigned_integer, DType::int32},
    {"complex128"},
    {"float16", 2, DTypeKind::floating, DType::float32},
    {"resource"},
    {"variant"},
    {"uint32", 4, DTypeKind::unsigned_integer, DType::int64},
    {"uint64", 8, DTypeKind::unsigned_integer, DType::int64},
});

/// Returns the dtype's row of the table, or the row of `unknown` if its number is past the end.
const DTypeInfo& info_of(DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  return kDTypeTable[number < kDTypeTable.size() ? number : 0];
}

}  // namespace

std::span<const DTypeInfo> dtype_table() { return kDTypeTable; }

std::string name_of(DType dtype) {
  const bool is_listed = static_cast<size_t>(dtype) < kDTypeTable.size();
  return is_listed ? std::string(info_of(dtype).name) : cat("dtype", static_cast<int32_t>(dtype));
}

std::optional<DType> parse_dtype(std::string_view name) {
  const auto number = static_cast<size_t>(std::ranges::find(kDTypeTable, name, &DTypeInfo::name) - kDTypeTable.begin());
  if (number == 0 || number == kDTypeTable.size()) return std::nullopt;
  return static_cast<DType>(number);
}

void append_to(std::string& text, DType dtype) { text += name_of(dtype); }

void append_to(std::string& text, DTypeSet set) {
  std::vector<std::string> members;
  // The dtypes that most graphs use come first.
  for (const bool is_promoted : {false, true}) {
    for (size_t number = 0; number < kDTypeTable.size(); ++number) {
      const auto dtype = static_cast<DType>(number);
      if (set.contains(dtype) && kPromoted.contains(dtype) == is_promoted) members.push_back(name_of(dtype));
    }
  }
  text += list_some(members, members.size());
}

size_t size_of(DType dtype) { return info_of(dtype).width; }

DType promoted(DType dtype) { return kPromoted.contains(dtype) ? info_of(dtype).promoted : dtype; }

double largest_of(DType dtype) {
  if (dtype == DType::float16) return Float16::kLargest;
  if (dtype == DType::bfloat16) return BFloat16::kLargest;
  if (dtype == DType::float32) return std::numeric_limits<float>::max();
  if (dtype == DType::float64) return std::numeric_limits<double>::max();
  const DTypeInfo& info = info_of(dtype);
  return std::ldexp(1.0, (8 * info.width) - (info.kind == DTypeKind::signed_integer ? 1 : 0)) - 1;
}

double lowest_of(DType dtype) {
  if (kFloats.contains(dtype)) return -largest_of(dtype);
  return info_of(dtype).kind == DTypeKind::signed_integer ? -largest_of(dtype) - 1 : 0;
}

int fraction_bits(DType dtype) {
  if (dtype == DType::float16) return Float16::kFractionBits;
  if (dtype == DType::bfloat16) return BFloat16::kFractionBits;
  return (dtype == DType::float32 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits) - 1;
}

}  // namespace gradscope
