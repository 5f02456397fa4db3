#include "core/diagnosis/objective.h"

#include <algorithm>
#include <cmath>

#include "core/autodiff/gradients.h"
#include "core/diagnosis/non_finite_log.h"
#include "core/runtime/feeds.h"
#include "core/runtime/float64_mode.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

/// Returns a weight in [0.5, 1.5) for each element of `y`, spread by the golden ratio. The first weight is 1, so that a
/// scalar y has its plain gradient.
Tensor weights_like(const Tensor& y) {
  Tensor weights(DType::float64, y.shape());
  for (int64_t i = 0; i < y.size(); ++i) {
    const double turns = 0.5 + (static_cast<double>(i) * 0.6180339887);
    weights.mutable_data<double>()[i] = 0.5 + (turns - std::floor(turns));
  }
  return Value::literal(weights).as(y.dtype());
}

/// Returns the Euclidean distance between two float64 tensors, or the norm of `a` if there is no `b`.
double distance_between(const Tensor& a, const Tensor& b = {}) {
  if (b && a.shape() != b.shape()) return std::numeric_limits<double>::quiet_NaN();
  double sum = 0;
  for (int64_t i = 0, size = a.size(); i < size; ++i) {
    const double difference = a.data<double>()[i] - (b ? b.data<double>()[i] : 0);
    sum += difference * difference;
  }
  return std::sqrt(sum);
}

double typical_size(const Tensor& point) {
  double sum = 0;
  double count = 0;
  for (const double number : point.elements<double>()) {
    if (number == 0 || !std::isfinite(number)) continue;
    sum += std::abs(number);
    ++count;
  }
  return count > 0 ? sum / count : 1;
}

std::vector<Tensor> run_and_roll_back(Session& session, PreparedRun& run, const std::vector<Tensor>& values) {
  const Session::SnapshotGuard guard(session);
  std::vector<Tensor> results;
  run.run(values, results);
  return results;
}

}  // namespace

Objective::Objective(Graph& graph, Session& session, Outputs ys, const Outputs& xs, const std::vector<Feed>& feeds)
    : graph_(graph),
      declared_(copy_of(session)),
      float64_(float64_copy_of(session)),
      ys_(std::move(ys)),
      feeds_(feeds) {
  for (const Feed& feed : feeds) {
    graph.check_owns(feed.output);
    fed_.push_back(feed.output);
    values_.push_back(feed_tensor(feed));
  }
  const std::vector<Tensor> results = evaluate(declared_, ys_);
  base_ = evaluate(float64_, ys_);
  epsilon_ = float64_.state().float64_mode->epsilon;
  work_ = float64_.state().float64_mode->work;
  for (size_t i = 0; i < results.size(); ++i) {
    require(results[i].shape() == base_[i].shape(), "the shape of '", ys_[i],
            "' depends on rounding, so it has no finite difference here");
    weights_.push_back(weights_like(results[i]));
    has_finite_ys_ = has_finite_ys_ && !first_non_finite(results[i]);
  }

  const std::vector<Tensor> points = evaluate(float64_, xs);
  operands_.reserve(xs.size());
  for (size_t i = 0; i < xs.size(); ++i) {
    const Node& node = *xs[i].node;
    operands_.push_back({.x = xs[i],
                         .point = points[i],
                         .typical = typical_size(points[i]),
                         .is_source = (node.inputs.empty() && !node.inside) || std::ranges::count(fed_, xs[i]) > 0});
  }
  find_gradients(xs);
  for (Tensor& weights : weights_) weights = widened(weights);
}

std::vector<Tensor> Objective::evaluate(Session& session, const Outputs& fetches) {
  PreparedRun run = session.prepare(fetches, fed_);
  return run_and_roll_back(session, run, values_);
}

Outputs Objective::add_weighted_gradients(const Outputs& xs) {
  std::vector<Input> seeds;
  seeds.reserve(ys_.size());
  for (size_t i = 0; i < ys_.size(); ++i) {
    seeds.emplace_back(Value::literal(widened(weights_[i])).as(feed_dtype(ys_[i])));
  }
  return add_gradients(graph_, ys_, xs, {.seeds = seeds, .unconnected = Unconnected::zero});
}

void Objective::find_gradients(const Outputs& xs) {
  const Graph::Transaction never_committed(graph_);
  const Outputs dxs = add_weighted_gradients(xs);
  const std::vector<Tensor> declared = evaluate(declared_, dxs);
  const std::vector<Tensor> in_float64 = evaluate(float64_, dxs);

  // For each operand, this is the part of the distance between the two gradients that rounding does not yet explain.
  // Runs with random rounding then show how far rounding can move each gradient.
  std::vector<double> unexplained;
  for (size_t i = 0; i < xs.size(); ++i) {
    operands_[i].gradient = widened(declared[i]);
    const double underflow = smallest_normal(declared[i].dtype()) * static_cast<double>(declared[i].size());
    unexplained.push_back(distance_between(operands_[i].gradient, in_float64[i]) -
                          (5e-3 * distance_between(in_float64[i])) - underflow);
  }
  const auto is_unexplained = [](double distance) { return distance > 0 && std::isfinite(distance); };
  uint64_t& seed = float64_.state().float64_mode->rounding_seed;
  for (seed = 1; seed <= 8 && std::ranges::any_of(unexplained, is_unexplained); ++seed) {
    const std::vector<Tensor> rounded = evaluate(float64_, dxs);
    for (size_t i = 0; i < xs.size(); ++i) {
      if (const double spread = distance_between(rounded[i], in_float64[i]); spread > 0) unexplained[i] -= 8 * spread;
    }
  }
  seed = 0;
  for (size_t i = 0; i < xs.size(); ++i)
    operands_[i].judged = unexplained[i] <= 0 ? in_float64[i] : operands_[i].gradient;
}

Objective::Perturbation Objective::perturbation_of(size_t operand, int64_t position) const {
  const double size = std::abs(operands_[operand].point.data<double>()[position]);
  return {static_cast<uint32_t>(operand), static_cast<uint32_t>(position),
          size > 0 && std::isfinite(size) ? size : operands_[operand].typical};
}

void Objective::prepare_to_vary(const std::vector<uint32_t>& operands) {
  if (run_ && operands == varied_) return;
  varied_ = operands;
  Outputs fed = fed_;
  run_values_ = values_;
  for (Tensor& value : run_values_) value = widened(value);
  places_.resize(operands_.size());
  for (const uint32_t operand : operands) {
    const Output x = operands_[operand].x;
    places_[operand] = static_cast<size_t>(std::ranges::find(fed, x) - fed.begin());
    if (places_[operand] == fed.size()) fed.push_back(x);
    run_values_.resize(fed.size());
    run_values_[places_[operand]] = operands_[operand].point.clone();
  }
  run_ = float64_.prepare(ys_, fed);
}

FiniteDifference Objective::difference_from_base(const std::vector<Tensor>& results) const {
  FiniteDifference difference;
  double largest = 0;
  double moved = 0;
  for (size_t y = 0; y < results.size(); ++y) {
    if (results[y].shape() != base_[y].shape()) return {.value = std::numeric_limits<double>::quiet_NaN()};
    for (int64_t i = 0, size = base_[y].size(); i < size; ++i) {
      const double before = base_[y].data<double>()[i];
      const double after = results[y].data<double>()[i];
      // An element that is not finite has no slope, but the others still do.
      if (!std::isfinite(before)) continue;
      largest = std::max(largest, std::abs(before));
      if (after == before) continue;
      difference.value += weights_[y].data<double>()[i] * (after - before);
      moved += std::max(before * before, after * after);
    }
  }
  // Rounding errors add up like a random walk. If no element changed, any of them may have absorbed the change.
  difference.noise = 2 * epsilon_ * (moved > 0 && std::isfinite(moved) ? std::sqrt(moved) : largest);
  return difference;
}

Slope Objective::slope_along(std::span<const Perturbation> perturbations, SlopeRequest request) {
  std::vector<uint32_t> operands;
  double farthest = 0;
  for (const Perturbation& perturbation : perturbations) {
    if (operands.empty() || operands.back() != perturbation.operand) operands.push_back(perturbation.operand);
    farthest = std::max(farthest, std::abs(perturbation.distance));
    // A smaller step would be lost when it is added to an element that is not 0.
    if (operands_[perturbation.operand].point.data<double>()[perturbation.position] != 0)
      request.smallest_step = 32 * epsilon_;
  }
  prepare_to_vary(operands);
  const auto step_to = [&](double step) {
    for (const auto& [operand, position, distance] : perturbations) {
      run_values_[places_[operand]].mutable_data<double>()[position] =
          operands_[operand].point.data<double>()[position] + (step * distance);
    }
  };
  request.epsilon = epsilon_;
  // An element that is nearly 0 may need a step far larger than itself.
  request.largest_step = std::clamp(1 / farthest, 1.0, 1e40) / 4;
  const Slope slope = measure_slope(
      [&](double step) -> FiniteDifference {
        step_to(step);
        try {
          return difference_from_base(run_and_roll_back(float64_, *run_, run_values_));
        } catch (const Error& error) {
          // The step has left the domain that an assertion or an index allows.
          if (error.code() != Code::invalid_argument) throw;
          return {.value = std::numeric_limits<double>::quiet_NaN()};
        }
      },
      request);
  step_to(0);
  return slope;
}

void Objective::observe(Observer& observer) {
  const Session::SnapshotGuard guard(declared_);
  declared_.run_observed(observer, ys_, feeds_);
}

void Objective::observe_gradient(Output x, Observer& observer) {
  const Graph::Transaction never_committed(graph_);
  const Session::SnapshotGuard guard(declared_);
  declared_.run_observed(observer, add_weighted_gradients({x}), feeds_);
}

}  // namespace gradscope
