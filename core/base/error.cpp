#include "core/base/error.h"

#include <array>

namespace gradscope {

std::string_view name_of(Code code) {
  constexpr std::array<std::string_view, 6> kNames{"INVALID_ARGUMENT",    "NOT_FOUND",     "ALREADY_EXISTS",
                                                   "FAILED_PRECONDITION", "UNIMPLEMENTED", "RESOURCE_EXHAUSTED"};
  return kNames[static_cast<size_t>(code)];
}

Error::Error(Code code, std::string message, std::string node)
    : code_(code), message_(std::move(message)), node_(std::move(node)) {}

void Error::blame(std::string_view node, std::string_view op) {
  if (!node_.empty()) return;
  node_ = node;
  message_ = cat("Node '", node, "' (", op, "): ", message_);
}

void throw_error(Code code, std::initializer_list<MessagePart> message) { throw Error(code, concatenate(message)); }

}  // namespace gradscope
