#include "core/base/dtype.h"

#include <algorithm>
#include <array>

namespace gradscope {
namespace {

/// By number in a GraphDef.
constexpr std::array<std::string_view, 24> kNames{"unknown",    "float32", "float64",   "int32",   "uint8",   "int16",
                                                  "int8",       "string",  "complex64", "int64",   "bool",    "qint8",
                                                  "quint8",     "qint32",  "bfloat16",  "qint16",  "quint16", "uint16",
                                                  "complex128", "float16", "resource",  "variant", "uint32",  "uint64"};

}  // namespace

std::string name_of(DType dtype) {
  const auto number = static_cast<size_t>(dtype);
  return number < kNames.size() ? std::string(kNames[number]) : cat("dtype", static_cast<int32_t>(dtype));
}

std::optional<DType> parse_dtype(std::string_view name) {
  const auto number = static_cast<size_t>(std::ranges::find(kNames, name) - kNames.begin());
  if (number == 0 || number == kNames.size()) return std::nullopt;
  return static_cast<DType>(number);
}

void append_to(std::string& text, DType dtype) { text += name_of(dtype); }

void append_to(std::string& text, DTypeSet set) {
  std::vector<std::string> members;
  for (size_t number = 0; number < kNames.size(); ++number) {
    if (set.contains(static_cast<DType>(number))) members.emplace_back(kNames[number]);
  }
  text += list_some(members);
}

size_t size_of(DType dtype) {
  switch (dtype) {
    case DType::float32:
    case DType::int32:
      return 4;
    case DType::float64:
    case DType::int64:
      return 8;
    case DType::boolean:
      return 1;
    case DType::string:
      return sizeof(std::string);
    default:
      return 0;
  }
}

}  // namespace gradscope
