#pragma once

#include <unordered_map>

#include "core/autodiff/flow.h"
#include "core/graph/scope.h"

namespace gradscope {

/// What the gradient of a tensor looks like: the tensor itself, or for a variable's handle, the variable.
Spec gradient_spec(Output tensor);
/// A gradient of zeros for `tensor`.
Output zero_gradient(const Scope& scope, Output tensor);

/// One backward sweep: visits each node after all that use it, and asks its rules for its inputs' gradients.
class Backprop {
 public:
  /// With a `body`, visits that body's nodes alone, and collects the gradients of the tensors around it.
  Backprop(const GradientFlow& flow, const Scope& scope, const Body* body = nullptr);

  void contribute(Output tensor, Output gradient);
  /// Carries the contributions so far as far back as the flow goes.
  void run();
  /// The sum of a tensor's contributions; none if it has none.
  Output gradient(Output tensor);

 private:
  std::unordered_map<const Node*, size_t> count_users() const;
  bool visits(const Node& node) const { return !body_ || node.inside == body_; }
  void differentiate(const Node& node);
  Outputs nested_gradient(const Node& owner, const Outputs& dys) const;
  void conform(Output gradient, Output tensor) const;

  const GradientFlow& flow_;
  Scope scope_;
  const Body* body_;
  uint32_t first_new_id_;
  Nodes seeded_;
  std::unordered_map<Output, Outputs> contributions_;
};

}  // namespace gradscope
