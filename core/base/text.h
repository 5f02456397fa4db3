#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace gradscope {

void append_to(std::string& text, std::string_view piece);
void append_to(std::string& text, int64_t number);
void append_to(std::string& text, double number);
/// Writes `[1,2,3]`.
void append_to(std::string& text, const std::vector<int64_t>& numbers);

/// A borrowed part of a message: text, a number, or anything with an `append_to` overload.
/// Erasing the type keeps the hundreds of error sites small, which <format> would not.
class MessagePart {
 public:
  MessagePart(const char* literal)
      : value_(literal),
        write_([](std::string& text, const void* value) { text += static_cast<const char*>(value); }) {}

  template <class T>
    requires(!std::is_array_v<T>)
  MessagePart(const T& value) : value_(&value), write_(write_as<T>) {}

  void write(std::string& text) const { write_(text, value_); }

 private:
  template <class T>
  static void write_as(std::string& text, const void* value) {
    if constexpr (std::integral<T>) {
      append_to(text, static_cast<int64_t>(*static_cast<const T*>(value)));
    } else {
      append_to(text, *static_cast<const T*>(value));
    }
  }

  const void* value_;
  void (*write_)(std::string&, const void*);
};

std::string concatenate(std::initializer_list<MessagePart> pieces);

template <class... Pieces>
std::string cat(const Pieces&... pieces) {
  return concatenate({pieces...});
}

/// Writes `a, b and 3 more`, naming at most `most` items.
std::string list_some(const std::vector<std::string>& items, size_t most = 8);

/// Returns the text with its ASCII letters in lower case.
std::string lower_case(std::string text);

}  // namespace gradscope
