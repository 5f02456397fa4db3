#pragma once

#include <optional>
#include <string>

#include "core/graph/graph.h"

namespace gradscope {

/// A node's gradient rule as text. The node's result is called `y`. Its input is `x`, or its inputs are `a`, `b` and so
/// on.
struct RuleFormulas {
  struct Backward {
    size_t input;
    std::string symbol;
    /// An example is `dx = dy · (1 − y²)`.
    std::string formula;
  };

  /// An example is `y = tanh(x)`.
  std::string forward;
  std::vector<Backward> backward;
};

/// Applies a node's gradient rule to a scratch copy of the node, and writes the resulting nodes as formulas. Returns
/// nothing for a node that has bodies or a custom gradient, or that passes no gradient.
std::optional<RuleFormulas> rule_formulas(Graph& graph, const Node& node);

}  // namespace gradscope
