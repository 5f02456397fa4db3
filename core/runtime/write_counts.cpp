#include "core/runtime/write_counts.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gradscope {

/// A node of a binary trie. The bits of a variable's number, from the lowest to the highest that is set, are the path
/// to its count.
struct WriteCounts::Trie {
  size_t count = 0;
  std::array<Link, 2> children;

  bool operator==(const Trie&) const = default;
};

size_t WriteCounts::operator[](uint32_t variable) const {
  const Trie* trie = root_.get();
  for (; trie && variable != 0; variable >>= 1U) trie = trie->children[variable & 1U].get();
  return trie ? trie->count : 0;
}

WriteCounts WriteCounts::with(uint32_t variable, size_t count) const {
  WriteCounts alone;
  alone.root_ = std::make_shared<const Trie>(Trie{.count = count});
  for (auto bit = static_cast<uint32_t>(std::bit_width(variable)); bit-- > 0;) {
    Trie parent;
    parent.children[(variable >> bit) & 1U] = alone.root_;
    alone.root_ = std::make_shared<const Trie>(std::move(parent));
  }
  return merged_with(alone);
}

WriteCounts WriteCounts::merged_with(const WriteCounts& other) const {
  WriteCounts merged;
  merged.root_ = merge(root_, other.root_);
  return merged;
}

WriteCounts::Link WriteCounts::merge(const Link& a, const Link& b) {
  if (!a || !b || a == b) return a ? a : b;
  Trie both{.count = std::max(a->count, b->count),
            .children = {merge(a->children[0], b->children[0]), merge(a->children[1], b->children[1])}};
  // Reuses an existing subtree when the other adds nothing to it, which is the usual case.
  if (both == *a) return a;
  return both == *b ? b : std::make_shared<const Trie>(std::move(both));
}

}  // namespace gradscope
