#pragma once

#include "core/diagnosis/comparisons.h"

namespace gradscope {

/// What checking each node alone, on the inputs that it had, has found.
struct RuleFindings {
  /// Its rule disagrees with the differences of its own results.
  const Node* wrong = nullptr;
  /// It is not smooth at its inputs.
  const Node* kinked = nullptr;
  /// Its rule could not be confirmed.
  const Node* unconfirmed = nullptr;
};

/// Checks the nodes between the xs and the ys, also in calls, branches and loops. A custom gradient answers for all of
/// its forward half. If the summary agrees, only custom gradients are checked.
RuleFindings check_rules(Graph& graph, Session& session, Objective& whole, const ComparisonSummary& summary);

/// The forward node whose rule made the NaN or infinity in the gradient of `x`.
const Node* find_non_finite_rule(Graph& graph, Objective& objective, Output x);

/// Why the node passes on no gradient. Empty if it has a rule.
std::string_view reason_for_no_gradient(const Node& node);

}  // namespace gradscope
