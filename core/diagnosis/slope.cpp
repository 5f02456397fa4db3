#include "core/diagnosis/slope.h"

#include <algorithm>
#include <cmath>

namespace gradscope {
namespace {

constexpr double kStepRatio = 8;
constexpr int kMaxStepsEachWay = 16;

struct DifferenceQuotient {
  double step;
  double central;
  /// This is half of the slope on the right minus half of the slope on the left.
  double gap;
  double noise;

  bool is_flat() const { return central == 0 && gap == 0; }
};

/// Estimates the slope from two step sizes. Where the function is smooth, the gap shrinks with the step, so any gap
/// that would remain at a step of 0 counts as error.
Slope slope_from(const DifferenceQuotient& fine, const DifferenceQuotient& coarse) {
  const double kink = std::abs((fine.gap * kStepRatio) - coarse.gap) / (kStepRatio - 1);
  const double error = std::abs(fine.central - coarse.central) + kink + fine.noise;
  if (!std::isfinite(error)) return {};
  const bool gap_stays = std::abs(fine.gap) > 0.9 * std::abs(coarse.gap) && fine.gap * coarse.gap > 0;
  return {.value = fine.central, .error = error, .is_kinked = gap_stays && kink > 16 * fine.noise};
}

}  // namespace

Slope measure_slope(const std::function<FiniteDifference(double step)>& difference_over, const SlopeRequest& request) {
  const auto quotient_at = [&](double step) {
    const FiniteDifference right = difference_over(step);
    const FiniteDifference left = difference_over(-step);
    const double central = (right.value - left.value) / (2 * step);
    // The point plus the step is rounded too.
    const double noise = std::max(right.noise, left.noise) + (request.epsilon * std::abs(central));
    return DifferenceQuotient{step, central, (right.value + left.value) / (2 * step), noise / step};
  };
  // A step that spans many oscillations gives a small slope with a small error. So an unexpected slope is accepted only
  // if its error is also small relative to the slope itself.
  const auto has_converged = [&](const Slope& slope) {
    const bool is_expected = std::abs(slope.value - request.expected) + slope.error <= request.goal;
    return is_expected || slope.error <= 1e-7 * std::abs(slope.value) ||
           (slope.error <= request.goal && slope.error <= 1e-4 * std::abs(slope.value));
  };

  // In float64 the first step is small enough to pass between the kinks of a large network.
  const DifferenceQuotient first = quotient_at(request.epsilon < 1e-12 ? 0x1p-26 : std::cbrt(request.epsilon) / 4);
  if (std::abs(first.central - request.expected) + first.noise <= request.goal &&
      std::abs(first.gap) <= std::max(request.goal, 1e-6 * request.size)) {
    return {.value = first.central, .error = first.noise};
  }

  const DifferenceQuotient second = quotient_at(first.step * kStepRatio);
  Slope best = slope_from(first, second);
  bool is_kinked = best.is_kinked;
  Slope latest = best;
  DifferenceQuotient edge = first;
  for (int i = 0; i < kMaxStepsEachWay && !has_converged(best); ++i) {
    if (std::isfinite(latest.error) && latest.error <= 4 * edge.noise) break;
    if (edge.step / kStepRatio < request.smallest_step) break;
    const DifferenceQuotient finer = quotient_at(edge.step / kStepRatio);
    // The step has been lost in rounding.
    if (finer.is_flat() && (request.expected != 0 || finer.step < 32 * request.epsilon)) break;
    latest = slope_from(finer, edge);
    if (latest.error > 64 * finer.noise || latest.error < best.error / 16) is_kinked = latest.is_kinked;
    if (latest.error < best.error || std::abs(latest.value) > std::abs(best.value) + best.error + (4 * latest.error)) {
      best = latest;
    }
    edge = finer;
  }

  latest = slope_from(first, second);
  edge = second;
  while (!has_converged(best) && edge.step * kStepRatio <= request.largest_step) {
    const DifferenceQuotient coarser = quotient_at(edge.step * kStepRatio);
    const Slope next = slope_from(edge, coarser);
    const bool is_mostly_noise = next.error <= 4 * edge.noise;
    if (!is_mostly_noise && !(next.error < latest.error / 2)) break;
    if (next.error < best.error && std::abs(next.value - best.value) <= 4 * best.error) best = next;
    latest = next;
    edge = coarser;
  }
  best.is_kinked = is_kinked && !has_converged(best);
  return best;
}

}  // namespace gradscope
