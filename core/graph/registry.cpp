#include "core/graph/registry.h"

#include "core/base/suggestion.h"

namespace gradscope {

OpDefiner Registry::define(std::string_view name, std::string_view doc) {
  const auto [entry, is_new] = ops_.try_emplace(std::string(name));
  if (!is_new) fail(Code::already_exists, "op ", name, " is defined already; choose another name");
  entry->second.name = name;
  entry->second.doc = doc;
  return OpDefiner(entry->second);
}

OpDefiner Registry::define_like(std::string_view model, std::string_view name, std::string_view doc) {
  const OpDef& original = get(model);
  const OpDefiner definer = define(name, doc);
  OpDef& def = ops_.find(name)->second;
  def = original;
  def.name = name;
  def.doc = doc;
  return definer;
}

void Registry::define_next_family() const {
  const Family family = pending_.front();
  pending_ = pending_.subspan(1);
  family(const_cast<Registry&>(*this));
}

const OpDef* Registry::find(std::string_view name) const {
  auto found = ops_.find(name);
  for (; found == ops_.end() && !pending_.empty(); found = ops_.find(name)) define_next_family();
  return found == ops_.end() ? nullptr : &found->second;
}

const OpDef& Registry::get(std::string_view name) const {
  if (const OpDef* def = find(name)) return *def;
  Suggestion suggestion(name);
  for (const auto& [known, def] : ops_) suggestion.consider(known);
  fail(Code::not_found, "there is no op '", name, "'", suggestion.text());
}

std::vector<const OpDef*> Registry::all() const {
  while (!pending_.empty()) define_next_family();
  std::vector<const OpDef*> defs;
  defs.reserve(ops_.size());
  for (const auto& [name, def] : ops_) defs.push_back(&def);
  return defs;
}

}  // namespace gradscope
