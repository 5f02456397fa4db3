#pragma once

#include "core/autodiff/gradients.h"

// These derivatives are all built from backward passes, so an op needs no rule other than its gradient rule.
namespace gradscope {

struct TransformOptions {
  /// The scope is `jvp`, `jacobian` or `hessian` by default. It gets a suffix if it is in use.
  std::optional<std::string> scope;
  Unconnected unconnected = Unconnected::error;
};

/// Adds a Jacobian-vector product (forward mode), which tells how each y changes when each x moves along its tangent. A
/// tangent has the dtype and shape of its x.
Outputs add_jvp(Graph& graph, const Outputs& ys, const Outputs& xs, const std::vector<Input>& tangents,
                const TransformOptions& options = {});

/// Adds the derivative of each element of `y` with respect to each element of `x`, with the shape `y.shape + x.shape`.
/// It loops over the elements of the smaller tensor.
Output add_jacobian(Graph& graph, Output y, Output x, const TransformOptions& options = {});

/// Adds the second derivatives of a scalar `y`, with the shape `x.shape + x.shape`.
Output add_hessian(Graph& graph, Output y, Output x, const TransformOptions& options = {});

}  // namespace gradscope
