#pragma once

#include "core/diagnosis/check_gradients.h"
#include "core/diagnosis/objective.h"

namespace gradscope {

/// What finite differences say about a gradient. The values are ordered from the best to the worst.
enum class Outcome : uint8_t {
  agrees,
  /// The differences are too imprecise to confirm or refute the gradient.
  unresolved,
  /// The differences are not finite for any step size.
  undefined,
  /// The function has a kink or a jump at this point.
  kinked,
  /// The differences do not match the gradient, but show no clear slope either. Rounding may have absorbed the step.
  suspect,
  wrong,
  /// The gradient is NaN or infinite.
  non_finite,
};

struct ComparisonSummary {
  Outcome outcome = Outcome::agrees;
  double tolerance = 0;
  std::vector<Comparison> comparisons;
  /// This is the position of the worst comparison in `comparisons`.
  size_t worst = 0;
  /// This is the element that the worst comparison is about.
  Objective::Perturbation worst_element{};
  /// This many elements were checked only along random directions.
  int64_t in_directions = 0;
  /// Whether a gradient of 0 passed because any slope that rounding could hide there is negligible.
  bool has_assumed_zero = false;
};

/// Compares the gradient with finite differences for some elements one by one, and for all other elements along random
/// directions. A direction that disagrees is bisected until one element is left.
ComparisonSummary compare_gradient(Objective& objective, const CheckOptions& options);

}  // namespace gradscope
