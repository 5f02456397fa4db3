#pragma once

#include "core/diagnosis/check_gradients.h"
#include "core/diagnosis/objective.h"

namespace gradscope {

/// What the differences say of a gradient, from the best to the worst.
enum class Outcome : uint8_t {
  agrees,
  /// The differences are too coarse to confirm it or to refute it.
  unresolved,
  /// They are not finite for any step.
  undefined,
  kinked,
  /// They do not match it, but show no clear slope of their own. Rounding on the way may have swallowed the step.
  suspect,
  wrong,
  /// The gradient is NaN or infinite.
  non_finite,
};

struct ComparisonSummary {
  Outcome outcome = Outcome::agrees;
  double tolerance = 0;
  std::vector<Comparison> comparisons;
  /// The position of the worst comparison, and its element.
  size_t worst = 0;
  Objective::Move worst_element{};
  /// How many elements were checked only along random directions.
  int64_t in_directions = 0;
  /// Whether a gradient of 0 passed because any slope that rounding could hide there is negligible.
  bool has_assumed_zero = false;
};

/// Compares some elements one by one, and all the others along random directions. A direction that does not agree is
/// halved until one element is left.
ComparisonSummary compare_gradient(Objective& objective, const CheckOptions& options);

}  // namespace gradscope
