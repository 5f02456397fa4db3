#pragma once

#include "core/autodiff/flow.h"
#include "core/graph/scope.h"

// The gradients of the nodes that own bodies. Each takes a gradient or none per output, and gives one or none per
// input.
namespace gradscope {

/// The function's backward nodes, and the values that they need, lie flat in the gradient scope.
Outputs call_gradient(const GradientFlow& flow, const Scope& scope, const Node& call, const Outputs& dys);

/// A second branch on the same predicate, so that the side not taken contributes nothing.
Outputs branch_gradient(const GradientFlow& flow, const Scope& scope, const Node& branch, const Outputs& dys);

/// Two loops: a twin that counts the trips and pushes the values that the backward pass needs onto lists, and one that
/// goes through the trips backward, popping them.
Outputs loop_gradient(const GradientFlow& flow, const Scope& scope, const Node& loop, const Outputs& dys);

}  // namespace gradscope
