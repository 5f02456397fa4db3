#pragma once

#include <functional>
#include <limits>

namespace gradscope {

/// How much a function changes over one step from a point.
struct FiniteDifference {
  double value = 0;
  /// This much of `value` may be rounding error.
  double noise = 0;
};

/// The slope of a function at a point, by central differences.
struct Slope {
  double value = std::numeric_limits<double>::quiet_NaN();
  /// The value may be this far from the true slope.
  double error = std::numeric_limits<double>::infinity();
  /// Whether the slopes on the two sides stay apart as the step shrinks, as they do at a kink or a jump.
  bool is_kinked = false;
};

struct SlopeRequest {
  /// This is the slope that the gradient predicts. It only decides how soon the search ends.
  double expected = 0;
  /// An error of this size is small enough to end the search.
  double goal = 0;
  /// This is the sum of the absolute values of the terms that make up `expected`.
  double size = 0;
  /// This is the relative precision of the function's arithmetic.
  double epsilon = 0;
  double smallest_step = 0;
  double largest_step = 0;
};

/// Measures a slope by central differences. A large step is spoilt by curvature and a small one by rounding, so it
/// tries steps that shrink and then grow eightfold, until two neighbouring steps agree. Steps are relative to the
/// magnitude of the point.
Slope measure_slope(const std::function<FiniteDifference(double step)>& difference_over, const SlopeRequest& request);

}  // namespace gradscope
