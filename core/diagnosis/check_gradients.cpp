#include "core/diagnosis/check_gradients.h"

#include <algorithm>
#include <cmath>

#include "core/diagnosis/culprit.h"
#include "core/graph/model_info.h"

namespace gradscope {
namespace {

struct Conclusion {
  Verdict verdict;
  const Node* culprit;
  std::string message;
};

std::string node_label(const Node& node) { return cat("'", node.name, "' (", node.op, ")"); }

std::string element_label(const Comparison& comparison) {
  return cat("'", comparison.x, "'", comparison.index.empty() ? "" : cat(" at ", comparison.index));
}

std::string both_numbers(const Comparison& worst) {
  return cat("For ", element_label(worst), " the gradient is ", worst.analytic, ", but central differences give ",
             worst.numeric, ". ");
}

std::string fault_of(const Node& node) {
  if (node.custom_gradient) return "its custom gradient is not the slope of its results";
  const std::string_view reason = reason_for_no_gradient(node);
  return reason.empty() ? "its rule is wrong at its inputs" : cat("it has no gradient because ", reason);
}

Conclusion cannot_tell(const Node* node, const std::string& why) {
  return {Verdict::cannot_tell, node, "The check cannot tell whether the gradient is right: " + why};
}

Conclusion conclude_non_finite(Graph& graph, Objective& objective, const Comparison& worst) {
  const Node* maker = find_non_finite_rule(graph, objective, worst.x);
  const std::string source = maker ? cat("The rule of ", node_label(*maker), " made it from a finite gradient.") : "";
  if (objective.has_finite_ys() && (std::isnan(worst.analytic) || std::isfinite(worst.numeric))) {
    return {Verdict::disagrees, maker, both_numbers(worst) + source};
  }
  return cannot_tell(maker, cat("for ", element_label(worst), " it is ", worst.analytic,
                                ", and the ys are not finite at or beside this point. ", source));
}

Conclusion conclude(Graph& graph, Session& session, Objective& objective, const ComparisonSummary& summary) {
  if (summary.comparisons.empty()) return {Verdict::agrees, nullptr, "There are no elements to compare."};
  const Comparison& worst = summary.comparisons[summary.worst];
  const Outcome outcome = summary.outcome;
  if (outcome == Outcome::non_finite) return conclude_non_finite(graph, objective, worst);
  if (!objective.has_finite_ys() && outcome != Outcome::wrong) {
    return cannot_tell(nullptr, "a y is NaN or infinite, so it has no slope. Use explainNonFinite to find out why.");
  }
  if (outcome == Outcome::agrees) {
    if (const Node* node = summary.has_assumed_zero ? check_rules(graph, session, objective, summary).wrong : nullptr) {
      return cannot_tell(node, cat("rounding may hide a slope where the gradient is 0. Checked alone, ",
                                   node_label(*node), " disagrees: ", fault_of(*node), "."));
    }
    return {
        Verdict::agrees, nullptr,
        cat("The gradients agree with central differences at all ", summary.comparisons.size(), " elements checked",
            summary.in_directions > 0 ? cat(", and along random directions through the other ", summary.in_directions)
                                      : "",
            ".")};
  }
  if (outcome == Outcome::undefined) {
    return cannot_tell(nullptr, cat("the smallest change of ", element_label(worst),
                                    " makes a y fail, change its shape or stop being finite. Check at another point."));
  }

  const RuleFindings rules = check_rules(graph, session, objective, summary);
  if (rules.wrong && outcome >= Outcome::suspect) {
    return {
        Verdict::disagrees, rules.wrong,
        cat(both_numbers(worst), "The node at fault is ", node_label(*rules.wrong), ": ", fault_of(*rules.wrong), ".")};
  }
  if (outcome == Outcome::wrong || (outcome == Outcome::suspect && rules.kinked)) {
    return {Verdict::disagrees, rules.kinked,
            both_numbers(worst) + (rules.kinked ? cat(node_label(*rules.kinked), " is not smooth at its inputs.")
                                                : "No single node was found to be at fault.")};
  }
  const std::string suspicion =
      rules.wrong ? cat(" Checked alone, ", node_label(*rules.wrong), " disagrees: ", fault_of(*rules.wrong), ".") : "";
  if (outcome == Outcome::kinked) {
    const Node* node = rules.wrong ? rules.wrong : rules.kinked;
    return cannot_tell(node, cat("the ys have a kink or a jump at this value of ", element_label(worst),
                                 node && !rules.wrong ? cat(", made by ", node_label(*node)) : "",
                                 ". Check at a point nearby.", suspicion));
  }
  const std::string why = "rounding hides how the ys change with some elements.";
  if (rules.wrong) return cannot_tell(rules.wrong, why + suspicion);
  if (rules.unconfirmed) {
    return cannot_tell(rules.unconfirmed, cat(why, " The rule of ", node_label(*rules.unconfirmed),
                                              " cannot be confirmed alone either. Check at another point."));
  }
  return {Verdict::agrees, nullptr,
          "The gradients agree with central differences. Where rounding hides how the ys change, the rule of each node "
          "was checked alone."};
}

}  // namespace

GradientCheck check_gradients(Graph& graph, Session& session, const Outputs& ys, const Outputs& xs,
                              const std::vector<Feed>& feeds, const CheckOptions& options) {
  require(&session.graph() == &graph, "The session runs another graph");
  require(options.most_elements.value_or(1) > 0, "The number of elements to check must be at least 1");
  require(options.tolerance.value_or(0) >= 0, "The tolerance must be 0 or more");
  for (const Outputs* tensors : {&ys, &xs}) {
    for (const Output tensor : *tensors) {
      graph.check_owns(tensor);
      if (kFloats.contains(feed_dtype(tensor))) continue;
      tensor.node->refuse(Code::invalid_argument, "finite differences need floats, but it is ", feed_dtype(tensor));
    }
  }
  Outputs distinct;
  for (const Output x : xs) {
    if (std::ranges::count(distinct, x) == 0) distinct.push_back(x);
  }

  Objective objective(graph, session, ys, distinct, feeds);
  ComparisonSummary summary = compare_gradient(objective, options);
  auto [verdict, culprit, message] = conclude(graph, session, objective, summary);
  for (Comparison& comparison : summary.comparisons) {
    comparison.verdict = std::min(comparison.verdict, verdict);
    if (verdict == Verdict::agrees && comparison.error > summary.tolerance) comparison.error = 0;
  }
  return {.ok = verdict == Verdict::agrees,
          .verdict = verdict,
          .tolerance = summary.tolerance,
          .comparisons = std::move(summary.comparisons),
          .worst = summary.worst,
          .culprit = culprit,
          .message = culprit ? message + source_line_sentence(*culprit) : message};
}

}  // namespace gradscope
