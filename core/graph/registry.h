#pragma once

#include <map>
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

  const OpDef* find(std::string_view name) const;
  /// Refuses an unknown op with NOT_FOUND, and suggests a near one.
  const OpDef& get(std::string_view name) const;
  /// In alphabetical order.
  std::vector<const OpDef*> all() const;

 private:
  std::map<std::string, OpDef, std::less<>> ops_;
};

/// Defined in core/ops/families.cpp, so that a graph can default to it.
const Registry& builtin_ops();

}  // namespace gradscope
