#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

namespace gradscope {

/// A name is runs of letters, digits, `_`, `.` and `-`, joined by `/`.
bool is_legal_name(std::string_view name);
void check_name(std::string_view name);

/// Returns `path/name`, or `name` alone if the path is empty.
std::string join_path(std::string_view path, std::string_view name);

/// Returns the path that a body's nodes are named under, such as `call`, `cond/then` or `while/body`.
std::string body_path(std::string_view owner, std::string_view role);

/// Returns the last part of a name, or `node` if that part is not a legal name by itself.
std::string_view last_name_part(std::string_view name);

/// Records the full names that a graph has given to nodes and scopes. A journal lets a transaction undo the changes.
class NameTable {
 public:
  /// Takes `base`, or the first of `base_1`, `base_2`, … that is free.
  std::string take_unique(const std::string& base);
  /// Like `take_unique`, but a name counts as free unless a node has it or lies under it.
  std::string take_unused_scope(const std::string& base);
  /// Takes exactly this name, if it is free.
  bool take(const std::string& name);
  /// Records a node's name, and the paths that lead to it.
  void add_node(const std::string& name);

  size_t mark() const { return journal_.size(); }
  void undo_to(size_t mark);
  void forget_journal() { journal_.clear(); }

 private:
  struct Entry {
    bool taken = false;
    /// Whether a node has this name, or lies under it.
    bool populated = false;
    uint32_t last_suffix = 0;
    /// The names with a smaller suffix than this are all populated.
    uint32_t first_unpopulated_suffix = 1;
  };
  using Table = std::unordered_map<std::string, Entry>;

  Entry look_up(const std::string& name) const;
  Entry& edit(const std::string& name);

  Table table_;
  std::vector<std::pair<Table::value_type*, Entry>> journal_;
};

}  // namespace gradscope
