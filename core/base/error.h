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

/// TensorFlow's spelling, such as `INVALID_ARGUMENT`.
std::string_view name_of(Code code);

/// The one exception of the library. The graph and session that threw it remain usable.
class Error : public std::exception {
 public:
  Error(Code code, std::string message, std::string node = {});

  const char* what() const noexcept override { return message_.c_str(); }
  Code code() const { return code_; }
  /// The name of the node at fault, or empty.
  const std::string& node() const { return node_; }

  /// Puts the node in front of the message, unless one is already at fault.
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

/// Refuses bad input. The message is put together only on failure.
template <class... Pieces>
void require(bool holds, const Pieces&... message) {
  if (!holds) [[unlikely]] {
    throw_error(Code::invalid_argument, {message...});
  }
}

}  // namespace gradscope
