#pragma once

#include "core/graph/scope.h"

namespace gradscope {

enum class VariableKind : uint8_t {
  /// The variable is a VariableV2, which ops take directly as its value.
  ref,
  /// The variable is a VarHandleOp, which must be read first, and which a loop or branch can update.
  resource,
};

/// Adds a variable `name`, with `name/Assign` to give it its initial value.
Output variable(const Scope& scope, std::string_view name, const Input& initial, VariableKind kind = VariableKind::ref);

/// Adds one target, `init`, that gives each variable so far its initial value. That covers the variables that
/// `variable` and `minimize` made, and those of a file that have an `…/Assign` beside them.
const Node& initialize_variables(const Scope& scope);

/// Returns the graph's variables, or their handles, in order of creation.
Outputs variables_of(const Graph& graph);
/// Returns the node that gives a variable its initial value, or null if there is none.
const Node* initializer_of(Output variable);

}  // namespace gradscope
