#pragma once

#include <map>
#include <span>
#include <string>

#include "core/graph/op_def.h"

namespace gradscope {

/// The ops that a graph may use. To add ops of your own, copy `builtin_ops()` and define more.
class Registry {
 public:
  /// `doc` is one sentence.
  OpDefiner define(std::string_view name, std::string_view doc);
  /// Starts from a copy of another op's definition.
  OpDefiner define_like(std::string_view model, std::string_view name, std::string_view doc);
  /// A function that defines some related ops.
  using Family = void (*)(Registry&);
  /// Leaves these families to be defined, in order, when an op is looked for that is not there yet. Until `all` has
  /// been called, the registry is then for one thread only, and takes no other ops.
  void define_on_demand(std::span<const Family> families) { pending_ = families; }

  const OpDef* find(std::string_view name) const;
  /// Refuses an unknown op with NOT_FOUND, and suggests a near one.
  const OpDef& get(std::string_view name) const;
  /// In alphabetical order.
  std::vector<const OpDef*> all() const;

 private:
  void define_next_family() const;

  mutable std::map<std::string, OpDef, std::less<>> ops_;
  mutable std::span<const Family> pending_;
};

/// Defined in core/ops/families.cpp, so that a graph can default to it.
const Registry& builtin_ops();

}  // namespace gradscope
