#pragma once

#include "core/autodiff/blockers.h"
#include "core/diagnosis/diagnose.h"
#include "core/diagnosis/measurements.h"

// These searches make up a diagnosis. They compare ratios of gradients, so that the loss's scale does not matter.
namespace gradscope {

/// The graph structure and the measured statistics that every search reads.
struct DiagnosisInputs {
  const GradientPaths& paths;
  const Measurements& measured;
};

/// Returns one finding for each node that blocks the gradient on its way to some of the xs in `cut_off`.
std::vector<Finding> find_blockers(const Blockers& blockers, const Outputs& cut_off);

/// Finds the roots of zero or of a negative number in an ONNX model, whose gradient is NaN in PyTorch but not here.
std::vector<Finding> find_roots_at_zero(const DiagnosisInputs& context);

struct LostGradient {
  std::vector<Finding> findings;
  /// These tensors still get a gradient that is more than zero or noise.
  std::unordered_set<Output> reached;
};

/// Finds the dead and the saturated nodes that leave some x without a gradient.
LostGradient find_lost_gradient(const DiagnosisInputs& context);

/// Finds a gradient that shrinks or grows steadily, over the layers or over a loop's trips.
std::vector<Finding> find_trends(const DiagnosisInputs& context, const std::unordered_set<Output>& reached);

}  // namespace gradscope
