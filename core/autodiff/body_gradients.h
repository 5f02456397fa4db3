#pragma once

#include "core/autodiff/backprop.h"

// These functions build a gradient from a node's bodies. Each returns one gradient, or none, per input of the node. For
// an input that has a running sum, the returned tensor is the sum's new total.
namespace gradscope {

/// Adds a backward branch on the same predicate, so that the side not taken contributes nothing.
Outputs branch_gradient(const GradientJob& job, const Scope& scope, const Node& branch,
                        const IncomingGradients& incoming);

/// Adds a backward loop that goes through the forward trips from the last to the first.
Outputs loop_gradient(const GradientJob& job, const Scope& scope, const Node& loop, const IncomingGradients& incoming);

/// Copies the nodes of a custom gradient directly into the gradient's scope.
Outputs copy_custom_gradient(const GradientJob& job, const Scope& scope, const Node& node,
                             const IncomingGradients& incoming);

/// Whether every run of the bodies of a branch or loop sees this input as it was given.
inline bool is_same_in_every_run(const Node& owner, size_t input) {
  return owner.def->control == Control::branch || owner.passed_inputs[input].has_value();
}

/// Returns the tensor by which a body refers to an input of its owner: a param or, for a capture, the input itself.
inline Output as_named_inside(const Body& body, size_t input) {
  const Node& owner = *body.owner;
  return input < first_capture(owner) ? body.params[input - first_operand(owner)] : owner.inputs[input];
}

}  // namespace gradscope
