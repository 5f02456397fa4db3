#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// Whether a gradient can pass from a node's outputs to one of its inputs.
enum class Differentiability : uint8_t { open, blocked, no_rule };

Differentiability passage(const Node& node, size_t input);

/// One step that a value takes on its way to a y.
struct Edge {
  Output from;
  Output to;
  Differentiability passage;
  /// The innermost body that the step is taken in.
  const Body* within;
};

/// The steps that lead to a tensor. They go in and out of bodies as if the graph were flat.
std::vector<Edge> edges_into(Output to);

/// What `across_boundary` gives, if the gradient of this tensor simply goes there; otherwise none.
Output passes_gradient_to(Output tensor);

/// False for a node whose outputs all pass their gradients on in that way.
inline bool has_own_gradient(const Node& node) { return !node.outputs.empty() && !passes_gradient_to(node.output()); }

/// The tensors that carry a gradient from some ys to some xs, found before any node is added.
class GradientFlow {
 public:
  /// Refuses, all at once, the ops on the way that have no rule.
  GradientFlow(const Outputs& ys, const Outputs& xs);

  bool carries(Output tensor) const { return carriers_.contains(tensor); }
  /// Whether the node is to give this input a gradient.
  bool carries(const Node& node, size_t input) const;

 private:
  std::unordered_set<Output> carriers_;
  /// For each branch and loop, those of its inputs that get a gradient from inside.
  std::unordered_map<const Node*, std::unordered_set<Output>> entering_;
};

}  // namespace gradscope
