#pragma once

#include "core/autodiff/backprop.h"

// The gradients that are built from a node's bodies. Each gives one gradient or none per input of the node. Where the
// input has a running sum, what it gives is the new total.
namespace gradscope {

/// A second branch on the same predicate, so that the side not taken contributes nothing.
Outputs branch_gradient(const GradientJob& job, const Scope& scope, const Node& branch,
                        const IncomingGradients& arrivals);

/// A loop that goes through the forward trips from the last to the first.
Outputs loop_gradient(const GradientJob& job, const Scope& scope, const Node& loop, const IncomingGradients& arrivals);

/// A copy of the node's custom gradient, flat in the gradient scope.
Outputs copy_custom_gradient(const GradientJob& job, const Scope& scope, const Node& node,
                             const IncomingGradients& arrivals);

/// Whether every run of the bodies of a branch or loop sees this input as it was given.
inline bool is_same_in_every_run(const Node& owner, size_t input) {
  return owner.def->control == Control::branch || owner.passed_inputs[input].has_value();
}

/// What a body calls an input of its owner: a param, or for a capture the tensor itself.
inline Output as_named_inside(const Body& body, size_t input) {
  const Node& owner = *body.owner;
  return input < first_capture(owner) ? body.params[input - first_operand(owner)] : owner.inputs[input];
}

}  // namespace gradscope
