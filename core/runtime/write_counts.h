#pragma once

#include <cstdint>
#include <memory>

namespace gradscope {

/// Says which writes a node must see; lower.h explains the rule. The writes to one variable run in a fixed order, so
/// one count per variable is enough: a count of 2 means that the node sees the first two writes and no later one. A
/// node's counts are the largest counts of its dependencies, so `{v: 2}` and `{v: 1, u: 1}` merge to `{v: 2, u: 1}`. A
/// variable is identified by the slot of its handle.
///
/// Every node has its own counts, so they are kept in an immutable trie whose unchanged parts are shared. A change or a
/// merge then costs time in proportion to what differs, not to the number of variables.
class WriteCounts {
 public:
  size_t operator[](uint32_t variable) const;
  /// Returns a copy in which one variable's count is raised to `count`.
  WriteCounts with(uint32_t variable, size_t count) const;
  /// Returns the larger of the two counts for each variable.
  WriteCounts merged_with(const WriteCounts& other) const;
  bool empty() const { return !root_; }

 private:
  struct Trie;
  using Link = std::shared_ptr<const Trie>;

  static Link merge(const Link& a, const Link& b);

  Link root_;
};

}  // namespace gradscope
