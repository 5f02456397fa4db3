#pragma once

#include <string>
#include <vector>

#include "core/graph/records.h"

// A function of a file may have attributes, which each use of it sets: its dtypes, and the lengths of its lists.
namespace gradscope {

/// Returns the names of the functions that an attribute refers to. Its summary is one name, or a list like `[f, g]`.
std::vector<std::string> function_names(const Opaque& reference);

/// Returns the attributes that a node passes to the function at `position` in its attribute `name`. See
/// `NodeRecord::function_attrs`.
Attrs attrs_given_to(const Attrs& function_attrs, std::string_view name, size_t position);

/// Holds the attribute values for one use of a function.
class FunctionAttrs {
 public:
  FunctionAttrs(const FunctionRecord& function, const Attrs& given) : function_(function), given_(given) {}

  /// Returns the number of tensors in a param or result that has this `list_attr`.
  size_t count(const std::string& list_attr) const;
  /// Replaces each attribute placeholder, such as `$T`, with its value.
  void fill_in(Attrs& attrs) const;

 private:
  const Attr& get(std::string_view name) const;

  const FunctionRecord& function_;
  const Attrs& given_;
};

}  // namespace gradscope
