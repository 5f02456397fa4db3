#pragma once

#include <string>
#include <string_view>

namespace gradscope {

/// Finds, among the candidates that it is shown, the name that a mistyped one was most likely meant to be.
class Suggestion {
 public:
  explicit Suggestion(std::string_view typed) : typed_(typed), best_distance_(typed.size() / 4 + 2) {}

  void consider(std::string_view candidate);
  /// Returns `; did you mean 'x'?`, or an empty string if no candidate came near.
  std::string text() const;

 private:
  std::string_view typed_;
  std::string_view best_;
  size_t best_distance_;
};

}  // namespace gradscope
