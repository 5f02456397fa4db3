#include "core/base/suggestion.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/base/text.h"

namespace gradscope {
namespace {

constexpr size_t kLongestCompared = 200;

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

/// Returns the Levenshtein distance, ignoring case. Stops early and returns `bound` once the distance must reach it.
size_t edit_distance(std::string_view a, std::string_view b, size_t bound) {
  if (a.size() > kLongestCompared || std::max(a.size(), b.size()) - std::min(a.size(), b.size()) >= bound) return bound;
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t replaced = diagonal + (lower(letter) == lower(b[j - 1]) ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
    if (std::ranges::min(row) >= bound) return bound;
  }
  return row.back();
}

}  // namespace

void Suggestion::consider(std::string_view candidate) {
  const bool lacks_only_scope = candidate.size() > typed_.size() && candidate.ends_with(typed_) &&
                                candidate[candidate.size() - typed_.size() - 1] == '/';
  const size_t distance = lacks_only_scope ? 0 : edit_distance(typed_, candidate, best_distance_);
  if (distance >= best_distance_ || distance >= typed_.size()) return;
  best_distance_ = distance;
  best_ = candidate;
}

std::string Suggestion::text() const { return best_.empty() ? "" : cat("; did you mean '", best_, "'?"); }

}  // namespace gradscope
