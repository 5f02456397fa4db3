// This file finds a gradient that shrinks or grows from step to step, where a step is a layer or a trip of a loop. It
// lists the gradient's norm at each step from the loss backward, and looks for the stretch with the largest change.
// That stretch is a finding if the change is both steady and large.
#include <algorithm>
#include <cmath>
#include <map>

#include "core/diagnosis/findings.h"
#include "core/diagnosis/op_roles.h"
#include "core/diagnosis/wording.h"
#include "core/graph/bodies.h"
#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

// A gradient must change by this many powers of ten to be a finding. A well-initialised network stays within about two.
constexpr double kExplodingPowers = 3;
constexpr double kVanishingPowers = 4;
/// A recurrent layer is meant to forget, so it may lose more.
constexpr double kForgettingPowers = 5;
/// A recurrent layer with gates learns what to keep. It is at fault only if its gradient also halves in each step.
constexpr double kGatedPowersPerStep = 0.3;
constexpr double kMinAmplification = 100;
constexpr size_t kMinSteps = 3;

/// A stretch of a series of norms, which runs from the loss backward.
struct Trend {
  /// `first` and `last` are positions in the series, and both belong to the stretch.
  size_t first = 0;
  size_t last = 0;
  /// The norm changes by this many powers of ten, in the direction that was looked for.
  double powers = 0;

  size_t steps() const { return last - first; }
};

/// Returns the stretch with the largest change in one direction. Returns nothing if a single step makes most of the
/// change, or if the change does not continue throughout the stretch.
std::optional<Trend> steady_trend(const std::vector<double>& norms, bool grows) {
  const auto level = [&](size_t i) { return (grows ? 1 : -1) * std::log10(norms[i]); };
  Trend best;
  for (size_t lowest = 0, i = 1; i < norms.size(); ++i) {
    if (level(i) - level(lowest) > best.powers) best = {lowest, i, level(i) - level(lowest)};
    if (level(i) <= level(lowest)) lowest = i;
  }
  if (best.steps() < kMinSteps) return std::nullopt;
  double largest_step = 0;
  double steps_along = 0;
  for (size_t i = best.first; i < best.last; ++i) {
    largest_step = std::max(largest_step, level(i + 1) - level(i));
    steps_along += level(i + 1) > level(i) ? 1 : 0;
  }
  // Where two kinds of layer alternate, half of the steps may go the other way, but each half of the stretch still
  // follows the trend.
  const double first_half = level((best.first + best.last) / 2) - level(best.first);
  const bool holds_in_both_halves = std::min(first_half, best.powers - first_half) >= 0.25 * best.powers;
  const bool is_steady = largest_step <= 0.6 * best.powers &&
                         (steps_along >= 0.6 * static_cast<double>(best.steps()) || holds_in_both_halves);
  return is_steady ? std::optional(best) : std::nullopt;
}

bool is_fault(const Trend& trend, bool grows, bool is_recurrent, bool has_gates) {
  if (grows || !is_recurrent) return trend.powers >= (grows ? kExplodingPowers : kVanishingPowers);
  return trend.powers >= kForgettingPowers &&
         (!has_gates || trend.powers >= kGatedPowersPerStep * static_cast<double>(trend.steps()));
}

std::string trend_sentence(const Trend& trend, bool grows, std::string_view stretch, std::string_view step) {
  const double powers = grows ? trend.powers : -trend.powers;
  return cat("The gradient ", grows ? "grows" : "shrinks", " steadily on its way back ", stretch,
             ": it is multiplied by about ", rounded_text(std::pow(10, powers / static_cast<double>(trend.steps()))),
             " in each ", step, ", and by ", rounded_text(std::pow(10, powers)), " over ", trend.steps(), " of them.");
}

std::string recurrent_remedy(bool grows, bool has_gates) {
  if (grows) return " Clip the gradient's norm, and start the recurrent weights smaller, as an orthogonal matrix is.";
  return has_gates ? " Start the bias of the gate that keeps the state at 1 or more, so that the state lasts."
                   : " Start the recurrent weights as an orthogonal matrix, or use an LSTM or a GRU.";
}

bool is_nonzero_and_finite(const Measured* gradient) {
  return gradient && gradient->all.norm > 0 && std::isfinite(gradient->all.norm);
}

class LayerTrends {
 public:
  LayerTrends(const DiagnosisInputs& context, const std::unordered_set<Output>& reached)
      : context_(context), reached_(reached) {
    find_steps([&](Output tensor) { return is_product(*tensor.node) && weight_of(tensor); });
    if (steps_.size() <= kMinSteps) find_steps([](Output tensor) { return activation_of(*tensor.node) != nullptr; });
  }

  void find(std::vector<Finding>& findings) const {
    for (const bool grows : {true, false}) {
      const std::optional<Trend> trend = steady_trend(norms_, grows);
      if (!trend) continue;
      const bool is_recurrent = repeats_weights(*trend);
      const bool has_sigmoids = lies_between("Sigmoid", *trend);
      if (!is_fault(*trend, grows, is_recurrent, has_sigmoids)) continue;
      const Node& end = *steps_[trend->last].node;
      const std::string stretch = cat("from ", place_phrase(*steps_[trend->first].node), " to ", place_phrase(end));
      const Outputs affected = context_.paths.upstream_xs({steps_[(trend->first + trend->last + 1) / 2]});
      const std::string consequence =
          is_recurrent ? recurrent_remedy(grows, has_sigmoids)
                       : affected_sentence(affected, grows ? "far too large a gradient" : "almost no gradient") +
                             remedy(*trend, grows);
      findings.push_back(
          {.kind = grows ? FindingKind::exploding : FindingKind::vanishing,
           .node = &end.shown(),
           .message = trend_sentence(*trend, grows, stretch, is_recurrent ? "step" : "layer") + consequence,
           .affected = affected});
    }
  }

 private:
  Output weight_of(Output product) const {
    for (const Edge& edge : context_.paths.edges_into(product)) {
      const Output weight = context_.paths.source_weight(edge.from);
      if (weight && (declares_variable(*weight.node) || !context_.paths.carries(edge.from))) return weight;
    }
    return {};
  }

  /// Groups the tensors that `is_step` accepts by depth, which is the largest number of such tensors on a path to the
  /// loss. Each depth is one step, represented by its tensor with the largest gradient.
  void find_steps(const std::function<bool(Output)>& is_step) {
    const GradientPaths& paths = context_.paths;
    steps_.clear();
    norms_.clear();
    std::map<Output, size_t> depths;
    for (auto tensor = paths.order().rbegin(); tensor != paths.order().rend(); ++tensor) {
      if (!reached_.contains(*tensor)) continue;
      size_t depth = depths[*tensor];
      const Measured* gradient = context_.measured.gradient(*tensor);
      if (is_nonzero_and_finite(gradient) && gradient->trips.empty() && is_step(*tensor)) {
        steps_.resize(std::max(steps_.size(), depth + 1));
        norms_.resize(steps_.size());
        if (gradient->all.norm > norms_[depth])
          std::tie(steps_[depth], norms_[depth]) = std::pair(*tensor, gradient->all.norm);
        ++depth;
      }
      for (const Edge& edge : paths.edges_into(*tensor)) {
        if (paths.carries(edge)) depths[edge.from] = std::max(depths[edge.from], depth);
      }
    }
  }

  /// Whether the steps share their weights, as those of a recurrent layer do when an exporter unrolls it.
  bool repeats_weights(const Trend& trend) const {
    std::unordered_set<Output> weights;
    for (size_t i = trend.first; i <= trend.last; ++i) {
      const Output weight = is_product(*steps_[i].node) ? weight_of(steps_[i]) : Output();
      weights.insert(weight ? weight : steps_[i]);
    }
    return 2 * weights.size() <= trend.steps();
  }

  bool lies_between(std::string_view op, const Trend& trend) const {
    const GradientPaths& paths = context_.paths;
    const size_t first = paths.position(steps_[trend.last]);
    const size_t last = std::max(first, paths.position(steps_[trend.first]));
    const auto between = std::span(paths.order()).subspan(first, last - first + 1);
    const auto count =
        std::ranges::count_if(between, [&](Output tensor) { return tensor.node->op == op && paths.carries(tensor); });
    return 2 * static_cast<size_t>(count) >= trend.steps();
  }

  std::string remedy(const Trend& trend, bool grows) const {
    if (has_untrained_statistics()) {
      return " Its batch normalisation runs in inference mode with statistics that were never trained, and so does not "
             "normalise. Export the model in training mode to see the gradient that training gets.";
    }
    const Output middle = steps_[(trend.first + trend.last + 1) / 2];
    const Output weight = is_product(*middle.node) ? weight_of(middle) : Output();
    const Measured* values = weight ? context_.measured.value(weight) : nullptr;
    const std::string sample =
        values ? cat(" (", tensor_phrase(weight), " has a deviation of ", rounded_text(values->all.deviation), ")")
               : "";
    if (!grows && lies_between("Sigmoid", trend)) {
      return " A sigmoid's slope is at most 0.25, so use ReLU or GELU between the layers, or add normalisation or "
             "residual connections.";
    }
    return cat(" The weights are too ", grows ? "large" : "small", " for this depth", sample,
               ". Use He or Glorot initialisation, or add normalisation", grows ? "." : " or residual connections.");
  }

  /// Whether a moving variance is still all ones. Such a batch normalisation has never seen data, and so does nothing
  /// in inference mode, though it will in training.
  bool has_untrained_statistics() const {
    const auto is_untrained = [&](Output tensor) {
      const Measured* values =
          declares_variable(*tensor.node) && !is_trainable(*tensor.node) ? context_.measured.value(tensor) : nullptr;
      return values && values->all.least == 1 && values->all.most == 1 &&
             display_name(tensor).find("var") != std::string::npos;
    };
    return std::ranges::any_of(context_.paths.order(), is_untrained);
  }

  const DiagnosisInputs& context_;
  const std::unordered_set<Output>& reached_;
  /// The steps are ordered from the loss backward.
  Outputs steps_;
  std::vector<double> norms_;
};

/// Returns the joint norm of the gradients of a loop's variables in each trip, from the last trip backward. A variable
/// whose gradient has the same norm in every trip, such as an accumulator, is left out, since it would hide a trend.
std::vector<double> carried_norms(const DiagnosisInputs& context, const Node& loop) {
  std::vector<double> norms;
  for (const Output param : loop.bodies[kLoopBody]->params) {
    const Measured* gradient = passed_from(param) ? nullptr : context.measured.gradient(param);
    if (!gradient || std::ranges::adjacent_find(gradient->norms, std::not_equal_to()) == gradient->norms.end())
      continue;
    norms.resize(std::max(norms.size(), gradient->norms.size()));
    for (size_t i = 0; i < gradient->norms.size(); ++i) norms[i] = std::hypot(norms[i], gradient->norms[i]);
  }
  std::erase_if(norms, [](double norm) { return norm == 0 || !std::isfinite(norm); });
  return norms;
}

/// Returns the largest norm of the gradients that enter a loop through its results, directly or by way of a list.
double arriving_norm(const DiagnosisInputs& context, const Node& loop) {
  double largest = 0;
  Outputs front = loop.all_outputs();
  for (std::unordered_set<Output> seen; !front.empty();) {
    const Output tensor = front.back();
    front.pop_back();
    if (!context.paths.contains(tensor) || !seen.insert(tensor).second) continue;
    if (const Measured* gradient = context.measured.gradient(tensor)) {
      largest = std::max(largest, gradient->all.norm);
    } else {
      std::ranges::copy(context.paths.users(tensor), std::back_inserter(front));
    }
  }
  return largest;
}

void find_loop_trends(const DiagnosisInputs& context, Output result, std::vector<Finding>& findings) {
  const Node& loop = *result.node;
  const std::vector<double> norms = carried_norms(context, loop);
  const bool has_gates = std::ranges::count(loop.bodies[kLoopBody]->nodes, "Sigmoid", &Node::op) > 1;
  for (const bool grows : {true, false}) {
    const std::optional<Trend> trend = steady_trend(norms, grows);
    if (!trend || !is_fault(*trend, grows, /*is_recurrent=*/true, has_gates)) continue;
    // A loss that weights the first trips' results most makes the gradient grow too, but never beyond what arrives.
    if (grows && norms[trend->last] < kMinAmplification * arriving_norm(context, loop)) continue;
    const Outputs affected = context.paths.upstream_xs({result});
    const std::string consequence =
        grows ? affected_sentence(affected, "far too large a gradient") : " So nothing is learnt from the first trips.";
    findings.push_back(
        {.kind = grows ? FindingKind::exploding : FindingKind::vanishing,
         .node = &loop.shown(),
         .message = cat(trend_sentence(*trend, grows, cat("through the loop of ", place_phrase(loop)), "trip"),
                        consequence, recurrent_remedy(grows, has_gates)),
         .affected = affected});
  }
}

}  // namespace

std::vector<Finding> find_trends(const DiagnosisInputs& context, const std::unordered_set<Output>& reached) {
  std::vector<Finding> findings;
  std::unordered_set<const Node*> loops;
  for (const Output tensor : context.paths.order()) {
    const bool is_loop = !tensor.node->bodies.empty() && tensor.node->def->control == Control::loop;
    if (is_loop && reached.contains(tensor) && loops.insert(tensor.node).second)
      find_loop_trends(context, tensor, findings);
  }
  LayerTrends(context, reached).find(findings);
  return findings;
}

}  // namespace gradscope
