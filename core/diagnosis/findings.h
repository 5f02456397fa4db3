#pragma once

#include "core/autodiff/blockers.h"
#include "core/diagnosis/diagnose.h"
#include "core/diagnosis/measurements.h"

// The searches that make up a diagnosis. Each judges by ratios of gradients, so none depends on the loss's scale.
namespace gradscope {

/// What the searches work from.
struct DiagnosisInputs {
  const GradientPaths& paths;
  const Measurements& measured;
};

/// One finding for each node that keeps the gradient from some of these xs.
std::vector<Finding> find_blockers(const Blockers& blockers, const Outputs& cut_off);

/// The roots at zero in a model from PyTorch, whose gradient is NaN there though it is not here.
std::vector<Finding> find_roots_at_zero(const DiagnosisInputs& evidence);

struct LostGradient {
  std::vector<Finding> findings;
  /// The tensors that a gradient worth the name still reaches.
  std::unordered_set<Output> reached;
};

/// Finds the dead and the saturated nodes that leave some x without a gradient.
LostGradient find_lost_gradient(const DiagnosisInputs& evidence);

/// Finds a gradient that shrinks or grows steadily, over the layers or over a loop's trips.
std::vector<Finding> find_trends(const DiagnosisInputs& evidence, const std::unordered_set<Output>& reached);

}  // namespace gradscope
