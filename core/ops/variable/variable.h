#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

/// Adds a ref variable, whose output serves both as the variable and as its value.
Output variable_v2(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs = {});
inline constexpr Builder<2> assign{"Assign"};
inline constexpr Builder<2> assign_add{"AssignAdd"};
inline constexpr Builder<2> assign_sub{"AssignSub"};
inline constexpr Builder<1> is_variable_initialized{"IsVariableInitialized"};

/// Adds a resource variable, whose output is a handle.
Output var_handle_op(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs = {});
inline constexpr Builder<1> read_variable_op{"ReadVariableOp"};
inline constexpr Builder<2, const Node*> assign_variable_op{"AssignVariableOp"};
inline constexpr Builder<2, const Node*> assign_add_variable_op{"AssignAddVariableOp"};
inline constexpr Builder<2, const Node*> assign_sub_variable_op{"AssignSubVariableOp"};
inline constexpr Builder<1> var_is_initialized_op{"VarIsInitializedOp"};
inline constexpr Builder<1> variable_shape{"VariableShape"};

}  // namespace gradscope::ops
