#include "core/diagnosis/comparisons.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/diagnosis/element.h"
#include "core/diagnosis/non_finite_log.h"
#include "core/runtime/float64_mode.h"

namespace gradscope {
namespace {

using Perturbation = Objective::Perturbation;

constexpr int64_t kUsualElements = 256;
/// By default, the work of one evaluation times the number of elements compared one by one is limited to about this.
constexpr double kWorkForElements = 5e7;
/// If one evaluation takes more work than this, negligible changes of the ys are not measured precisely.
constexpr double kCostlyWork = 2e6;
/// The terms of one direction lie within this many powers of two, so that large terms cannot hide small ones.
constexpr int kBandBits = 10;

/// A measured slope along one direction, with the slope that the gradient predicts. `goal` and `size` are as in
/// `SlopeRequest`.
struct Measurement {
  double expected = 0;
  double goal = 0;
  double size = 0;
  Slope slope;

  double excess() const { return std::abs(slope.value - expected) - (4 * slope.error); }
  bool is_within(double limit) const { return std::abs(slope.value - expected) + slope.error <= limit; }
};

class GradientComparer {
 public:
  GradientComparer(Objective& objective, const CheckOptions& options)
      : objective_(objective), operands_(objective.operands()), options_(options) {
    bool has_narrow = is_coarse();
    for (const Output y : objective.ys()) has_narrow = has_narrow || is_narrower_than_float64(feed_dtype(y));
    for (size_t i = 0; i < operands_.size(); ++i) {
      has_narrow = has_narrow || is_narrower_than_float64(feed_dtype(operands_[i].x));
      for (int64_t position = 0, size = operands_[i].point.size(); position < size; ++position) {
        const double term = std::abs(term_of(objective.perturbation_of(i, position)));
        if (std::isfinite(term)) negligible_ = std::max(negligible_, 1e-7 * term);
      }
    }
    summary_.tolerance = options.tolerance.value_or(has_narrow ? 1e-2 : 1e-6);
  }

  ComparisonSummary run() && {
    for (size_t i = 0; i < operands_.size() && summary_.outcome != Outcome::non_finite; ++i) {
      const auto position = first_non_finite(operands_[i].gradient);
      if (position) compare(objective_.perturbation_of(i, *position), true);
    }
    compare_samples();
    // The xs that can be fed together share their directions.
    std::vector<size_t> sources;
    for (const size_t i : sampled_) {
      if (operands_[i].is_source) {
        sources.push_back(i);
      } else {
        check_directions({i});
      }
    }
    check_directions(sources);
    return std::move(summary_);
  }

 private:
  bool is_coarse() const { return objective_.epsilon() > epsilon_of(DType::float64); }
  bool is_costly() const { return objective_.work() > kCostlyWork; }
  /// Returns the change of the objective that the gradient predicts for one perturbation.
  double term_of(const Perturbation& perturbation) const {
    return operands_[perturbation.operand].judged.data<double>()[perturbation.position] * perturbation.distance;
  }

  /// Measures the slope along the perturbations, aiming for an error of `share` times the smallest term.
  Measurement measure(std::span<const Perturbation> perturbations, double share) {
    Measurement result{.goal = std::numeric_limits<double>::infinity()};
    for (const Perturbation& perturbation : perturbations) {
      const double term = term_of(perturbation);
      result.expected += term;
      result.size += std::abs(term);
      result.goal = std::min(result.goal, share * std::abs(term));
    }
    if (result.size == 0 || is_costly()) result.goal = std::max(result.goal, negligible_);
    if (result.size == 0 && !is_costly()) summary_.has_assumed_zero = true;
    if (!std::isfinite(result.size)) result = {};
    result.slope =
        objective_.slope_along(perturbations, {.expected = result.expected, .goal = result.goal, .size = result.size});
    return result;
  }

  Outcome judge(const Measurement& found) const {
    const Slope& slope = found.slope;
    if (!std::isfinite(slope.value)) return Outcome::undefined;
    const double allowed = summary_.tolerance * std::max(std::abs(found.expected), std::abs(slope.value));
    if (found.is_within(std::max({allowed, found.goal, 1e-30}))) {
      // The floor of 1e-30 applies only where the gradient predicts a slope of zero.
      if (found.expected == 0 || found.is_within(std::max(allowed, found.goal))) return Outcome::agrees;
    }
    if (slope.is_kinked) return is_coarse() ? Outcome::unresolved : Outcome::kinked;
    if (found.excess() <= allowed) return Outcome::unresolved;
    return std::abs(slope.value) > 100 * slope.error && !is_coarse() ? Outcome::wrong : Outcome::suspect;
  }

  /// Compares one element, and records the comparison. If the element agrees, it is recorded only if `is_listed` is
  /// set.
  Outcome compare(Perturbation perturbation, bool is_listed) {
    perturbation = objective_.perturbation_of(perturbation.operand, perturbation.position);
    const Objective::Operand& operand = operands_[perturbation.operand];
    const Dims index = coordinates_of(perturbation.position, operand.point.shape());
    const Measurement found = measure({&perturbation, 1}, std::min(summary_.tolerance, 1e-4));
    Comparison comparison{.x = operand.x,
                          .index = index,
                          .analytic = operand.gradient.data<double>()[perturbation.position],
                          .numeric = found.slope.value / perturbation.distance};
    const Outcome outcome = std::isfinite(comparison.analytic) ? judge(found) : Outcome::non_finite;
    if (outcome == Outcome::agrees && !is_listed) return outcome;
    if (outcome == Outcome::non_finite || outcome == Outcome::undefined) {
      comparison.error = std::numeric_limits<double>::infinity();
    } else if (found.excess() > 0 && !found.is_within(found.goal)) {
      comparison.error = found.excess() / std::max(std::abs(found.expected), std::abs(found.slope.value));
    }
    if (outcome != Outcome::agrees) {
      comparison.verdict = outcome >= Outcome::suspect ? Verdict::disagrees : Verdict::cannot_tell;
    }
    if (summary_.comparisons.empty() || outcome > worst_outcome_ ||
        (outcome == worst_outcome_ && comparison.error > summary_.comparisons[summary_.worst].error)) {
      summary_.worst = summary_.comparisons.size();
      summary_.worst_element = perturbation;
      worst_outcome_ = outcome;
    }
    summary_.comparisons.push_back(std::move(comparison));
    note(outcome);
    return outcome;
  }

  void note(Outcome outcome) { summary_.outcome = std::max(summary_.outcome, outcome); }

  /// Compares one random element from each of several equal ranges of an x. A fixed stride might stay in one column.
  void compare_samples() {
    const double share = std::max(kWorkForElements / std::max(objective_.work(), 1.0), 1.0) /
                         static_cast<double>(std::max<size_t>(operands_.size(), 1));
    const Objective::Perturbation listed = summary_.worst_element;
    const bool has_listed = !summary_.comparisons.empty();
    double due = 0;
    for (size_t i = 0; i < operands_.size(); ++i) {
      const int64_t size = operands_[i].point.size();
      due += share;
      const int64_t affordable = std::min(static_cast<int64_t>(std::ceil(due)), kUsualElements);
      const int64_t count = std::min(size, options_.most_elements.value_or(affordable));
      due -= static_cast<double>(count);
      for (int64_t sample = 0; sample < count; ++sample) {
        const int64_t start = sample * size / count;
        const int64_t end = (sample + 1) * size / count;
        if (has_listed && listed.operand == i && std::cmp_greater_equal(listed.position, start) &&
            std::cmp_less(listed.position, end))
          continue;
        const auto offset = static_cast<int64_t>(splitmix64(++draws_) % static_cast<uint64_t>(end - start));
        compare(objective_.perturbation_of(i, start + offset), true);
      }
      if (count < size) sampled_.push_back(i);
      summary_.in_directions += size - count;
    }
  }

  void check_directions(const std::vector<size_t>& operands) {
    if (summary_.outcome >= Outcome::wrong) return;
    std::map<int, std::vector<Perturbation>> bands;
    const int lowest = is_costly() && negligible_ > 0 ? std::ilogb(negligible_) : -2000;
    for (const size_t i : operands) {
      for (int64_t position = 0, size = operands_[i].point.size(); position < size; ++position) {
        Perturbation perturbation = objective_.perturbation_of(i, position);
        const double term = term_of(perturbation);
        const int band = term == 0 ? -1 : (std::clamp(std::ilogb(term), lowest, 2000) - lowest) / kBandBits;
        const double draw = (static_cast<double>(splitmix64(++draws_) >> 11U) * 0x1p-53) - 0.5;
        perturbation.distance *= draw + std::copysign(0.5, draw);
        bands[band].push_back(perturbation);
      }
    }
    for (const auto& [band, perturbations] : bands) {
      if (summary_.outcome < Outcome::wrong) check_direction(perturbations);
    }
  }

  void check_direction(std::span<const Perturbation> perturbations) {
    const double share = std::min(10 * summary_.tolerance, 0.1);
    const Measurement whole = measure(perturbations, share);
    if (whole.is_within(whole.goal)) return;
    const auto is_broken = [](const Measurement& each) {
      return each.slope.is_kinked || !std::isfinite(each.slope.value);
    };
    const bool follows_break = is_broken(whole);
    if (!follows_break && whole.excess() <= whole.goal) {
      if (!is_costly() || !whole.is_within(1e-6 * whole.size)) note(Outcome::unresolved);
      return;
    }
    double residual = whole.slope.value - whole.expected;
    while (perturbations.size() > 1) {
      const auto first = perturbations.first(perturbations.size() / 2);
      const Measurement half = measure(first, share);
      const double own = half.slope.value - half.expected;
      const bool takes_first = follows_break ? is_broken(half) : std::abs(own) >= std::abs(residual - own);
      perturbations = takes_first ? first : perturbations.subspan(first.size());
      residual = takes_first ? own : residual - own;
    }
    // If the remaining element agrees, it does not explain the mismatch, so other elements may be at fault.
    if (compare(perturbations[0], false) == Outcome::agrees) note(Outcome::unresolved);
  }

  Objective& objective_;
  const std::vector<Objective::Operand>& operands_;
  const CheckOptions& options_;
  ComparisonSummary summary_;
  Outcome worst_outcome_ = Outcome::agrees;
  /// A change of the ys below this is negligible beside the largest change that one element makes.
  double negligible_ = 0;
  /// These operands have elements that were not compared one by one.
  std::vector<size_t> sampled_;
  uint64_t draws_ = 0;
};

}  // namespace

ComparisonSummary compare_gradient(Objective& objective, const CheckOptions& options) {
  return GradientComparer(objective, options).run();
}

}  // namespace gradscope
