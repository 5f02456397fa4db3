#pragma once

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

#include "core/base/text.h"

namespace gradscope {

enum class Code : uint8_t {
  invalid_argument,
  not_found,
  already_exists,
  failed_precondition,
  unimplemented,
  resource_exhausted,
};

/// Returns the code as TensorFlow spells it, such as `INVALID_ARGUMENT`.
std::string_view name_of(Code code);

/// The only exception type that the library throws. The graph and session that threw it remain usable.
class Error : public std::exception {
 public:
  Error(Code code, std::string message, std::string node = {});

  const char* what() const noexcept override { return message_.c_str(); }
  Code code() const { return code_; }
  /// Returns the name of the node at fault, or an empty string if there is none.
  const std::string& node() const { return node_; }

  /// Records the node at fault and names it at the start of the message. Does nothing if a node is recorded already.
  void blame(std::string_view node, std::string_view op);

 private:
  Code code_;
  std::string message_;
  std::string node_;
};

[[noreturn]] void throw_error(Code code, std::initializer_list<MessagePart> message);

template <class... Pieces>
[[noreturn]] void fail(Code code, const Pieces&... message) {
  throw_error(code, {message...});
}

/// Throws INVALID_ARGUMENT unless `holds` is true. The message is put together only on failure.
template <class... Pieces>
void require(bool holds, const Pieces&... message) {
  if (!holds) [[unlikely]] {
    throw_error(Code::invalid_argument, {message...});
  }
}

}  // namespace gradscope
