#pragma once

#include <map>
#include <span>
#include <string>

#include "core/graph/op_def.h"

namespace gradscope {

/// The ops that a graph may use. To add ops of your own, copy `builtin_ops()` and define more.
class Registry {
 public:
  /// Starts the definition of a new op. `doc` describes the op in one sentence.
  OpDefiner define(std::string_view name, std::string_view doc);
  /// Starts the definition of a new op from a copy of the definition of `model`.
  OpDefiner define_like(std::string_view model, std::string_view name, std::string_view doc);
  /// A function that defines some related ops.
  using Family = void (*)(Registry&);
  /// Defines these families lazily and in order, whenever a lookup finds that an op is missing. Until `all` has been
  /// called, only one thread may use the registry, and no other op may be defined in it.
  void define_on_demand(std::span<const Family> families) { pending_ = families; }

  const OpDef* find(std::string_view name) const;
  /// Refuses an unknown op with NOT_FOUND, and suggests a near one.
  const OpDef& get(std::string_view name) const;
  /// Returns every op, in alphabetical order.
  std::vector<const OpDef*> all() const;

 private:
  void define_next_family() const;

  mutable std::map<std::string, OpDef, std::less<>> ops_;
  mutable std::span<const Family> pending_;
};

/// Returns the library's own ops. It is declared here so that a graph can default to it, and is defined in
/// core/ops/families.cpp.
const Registry& builtin_ops();

}  // namespace gradscope
