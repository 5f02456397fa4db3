#pragma once

#include <functional>
#include <limits>

namespace gradscope {

/// How much a function rises over one step from a point.
struct FiniteDifference {
  double value = 0;
  /// How much of that may be rounding.
  double noise = 0;
};

/// The slope of a function at a point, by central differences.
struct Slope {
  double value = std::numeric_limits<double>::quiet_NaN();
  /// How far from the true slope the value may be.
  double error = std::numeric_limits<double>::infinity();
  /// Whether the slopes on the two sides stay apart as the step shrinks, as they do at a kink or a jump.
  bool is_kinked = false;
};

struct SlopeRequest {
  /// The slope that the gradient claims. It only decides how soon the search ends.
  double expected = 0;
  /// The error that is small enough.
  double goal = 0;
  /// The sum of the sizes of the terms of `expected`.
  double size = 0;
  /// The relative precision of the function's arithmetic.
  double epsilon = 0;
  double smallest_step = 0;
  double largest_step = 0;
};

/// Tries steps that shrink and grow eightfold, until two neighbours agree. A step of 1 is as large as the point itself.
Slope measure_slope(const std::function<FiniteDifference(double step)>& rise_over, const SlopeRequest& request);

}  // namespace gradscope
