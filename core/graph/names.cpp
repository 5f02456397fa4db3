#include "core/graph/names.h"

#include <algorithm>
#include <utility>

#include "core/base/error.h"

namespace gradscope {
namespace {

bool can_start_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.';
}

bool can_be_in_name(char c) { return can_start_name(c) || c == '_' || c == '-' || c == '/'; }

}  // namespace

bool is_legal_name(std::string_view name) {
  return !name.empty() && can_start_name(name.front()) && name.back() != '/' &&
         std::ranges::all_of(name, can_be_in_name) && name.find("//") == std::string_view::npos;
}

void check_name(std::string_view name) {
  require(is_legal_name(name), "'", name,
          "' is not a legal name: use letters, digits, '_', '.' and '-', with '/' between the ",
          "parts, and start with a letter, a digit or '.'");
}

std::string join_path(std::string_view path, std::string_view name) {
  return path.empty() ? std::string(name) : cat(path, "/", name);
}

std::string body_path(std::string_view owner, std::string_view role) {
  return role == "f" ? std::string(owner) : join_path(owner, role.substr(0, role.find('_')));
}

std::string_view last_name_part(std::string_view name) {
  const std::string_view last = name.substr(name.rfind('/') + 1);
  return is_legal_name(last) ? last : "node";
}

NameTable::Entry NameTable::look_up(const std::string& name) const {
  const auto found = table_.find(name);
  return found == table_.end() ? Entry() : found->second;
}

NameTable::Entry& NameTable::edit(const std::string& name) {
  auto& slot = *table_.try_emplace(name).first;
  journal_.emplace_back(&slot, slot.second);
  return slot.second;
}

std::string NameTable::take_unique(const std::string& base) {
  Entry& entry = edit(base);
  if (!std::exchange(entry.taken, true)) return base;
  std::string name;
  do {
    name = cat(base, "_", ++entry.last_suffix);
  } while (look_up(name).taken);
  edit(name).taken = true;
  return name;
}

std::string NameTable::take_unused_scope(const std::string& base) {
  std::string name = base;
  if (look_up(base).populated) {
    uint32_t& suffix = edit(base).first_unpopulated_suffix;
    while (look_up(name = cat(base, "_", suffix)).populated) ++suffix;
  }
  edit(name).taken = true;
  return name;
}

bool NameTable::take(const std::string& name) { return !std::exchange(edit(name).taken, true); }

void NameTable::add_node(const std::string& name) {
  edit(name).taken = true;
  for (std::string path = name; !look_up(path).populated;) {
    edit(path).populated = true;
    const size_t slash = path.rfind('/');
    if (slash == std::string::npos) break;
    path.resize(slash);
  }
}

void NameTable::undo_to(size_t mark) {
  for (; journal_.size() > mark; journal_.pop_back()) {
    const auto& [slot, before] = journal_.back();
    slot->second = before;
    if (!before.taken && !before.populated) table_.erase(table_.find(slot->first));
  }
}

}  // namespace gradscope
