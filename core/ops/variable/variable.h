#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

/// An old-style variable: its output is both the variable and, where one is needed, its value.
Output variable_v2(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs = {});
inline constexpr Builder<2> assign{"Assign"};
inline constexpr Builder<2> assign_add{"AssignAdd"};
inline constexpr Builder<2> assign_sub{"AssignSub"};
inline constexpr Builder<1> is_variable_initialized{"IsVariableInitialized"};

/// A resource variable: its output is a handle.
Output var_handle_op(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs = {});
inline constexpr Builder<1> read_variable_op{"ReadVariableOp"};
inline constexpr Builder<2, const Node*> assign_variable_op{"AssignVariableOp"};
inline constexpr Builder<2, const Node*> assign_add_variable_op{"AssignAddVariableOp"};
inline constexpr Builder<2, const Node*> assign_sub_variable_op{"AssignSubVariableOp"};
inline constexpr Builder<1> var_is_initialized_op{"VarIsInitializedOp"};
inline constexpr Builder<1> variable_shape{"VariableShape"};

}  // namespace gradscope::ops
