#pragma once

#include "core/diagnosis/comparisons.h"

namespace gradscope {

/// The nodes that stood out when each node was checked alone, on the inputs that it had in the run.
struct RuleFindings {
  /// This node's rule disagrees with the finite differences of its own results.
  const Node* wrong = nullptr;
  /// This node is not smooth at its inputs.
  const Node* kinked = nullptr;
  /// This node's rule could not be confirmed.
  const Node* unconfirmed = nullptr;
};

/// Checks each node between the xs and the ys alone, including those in calls, branches and loops. A custom gradient is
/// checked together with all the forward nodes that it covers. If the summary agrees, only custom gradients are
/// checked.
RuleFindings check_rules(Graph& graph, Session& session, Objective& whole, const ComparisonSummary& summary);

/// Returns the forward node whose rule made the NaN or infinity in the gradient of `x`, or null if none is found.
const Node* find_non_finite_rule(Graph& graph, Objective& objective, Output x);

/// Returns why the node passes on no gradient, or an empty string if it has a rule.
std::string_view reason_for_no_gradient(const Node& node);

}  // namespace gradscope
