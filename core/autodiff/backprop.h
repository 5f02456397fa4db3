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
  Backprop(const GradientFlow& flow, const Scope& scope);

  void contribute(Output tensor, Output gradient);
  /// Carries the contributions so far as far back as the flow goes.
  void run();
  /// The sum of a tensor's contributions; none if it has none.
  Output gradient(Output tensor);

 private:
  std::unordered_map<const Node*, size_t> count_users() const;
  void differentiate(const Node& node);
  void conform(Output gradient, Output tensor) const;

  const GradientFlow& flow_;
  Scope scope_;
  uint32_t first_new_id_;
  Nodes seeded_;
  std::unordered_map<Output, Outputs> contributions_;
};

}  // namespace gradscope
