#include "core/base/text.h"

#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>

namespace gradscope {

void append_to(std::string& text, std::string_view piece) { text += piece; }

void append_to(std::string& text, int64_t number) { text += std::to_string(number); }

void append_to(std::string& text, double number) {
  if (!std::isfinite(number)) {
    text += std::isnan(number) ? "NaN" : cat(number < 0 ? "-" : "", "Infinity");
    return;
  }
  // std::to_chars would bring over 100 KB of tables into the wasm.
  std::array<char, 32> digits{};
  const int length =
      std::snprintf(digits.data(), digits.size(), number == std::trunc(number) ? "%.17g" : "%.7g", number);
  text.append(digits.data(), static_cast<size_t>(length));
}

void append_to(std::string& text, const std::vector<int64_t>& numbers) {
  text += '[';
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (i > 0) text += ',';
    append_to(text, numbers[i]);
  }
  text += ']';
}

std::string concatenate(std::initializer_list<MessagePart> pieces) {
  std::string text;
  for (const MessagePart& piece : pieces) piece.write(text);
  return text;
}

std::string list_some(const std::vector<std::string>& items, size_t most) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) {
    if (i == most) return cat(text, " and ", items.size() - most, " more");
    if (i > 0) text += ", ";
    text += items[i];
  }
  return text;
}

std::string lower_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

}  // namespace gradscope
