#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// Whether a gradient can pass from a node's outputs to one of its inputs.
enum class Differentiability : uint8_t { open, blocked, no_rule };

Differentiability differentiability(const Node& node, size_t input);

/// A direct dependency of the tensor `to` on the tensor `from`.
struct Edge {
  Output from;
  Output to;
  Differentiability differentiability;
  /// This is the innermost body that the edge lies in.
  const Body* within;
};

/// Returns the edges that lead to a tensor. Edges go in and out of bodies as if the graph were flat.
std::vector<Edge> edges_into(Output to);

/// If a tensor only carries a value into or out of a body, returns the tensor on the other side, which gets its
/// gradient unchanged. Returns none for any other tensor, and for one with a custom gradient.
Output passes_gradient_to(Output tensor);

/// Whether the node computes gradients for its inputs, rather than only passing them across a body's boundary.
inline bool has_own_gradient(const Node& node) { return !node.outputs.empty() && !passes_gradient_to(node.output()); }

/// The tensors that carry a gradient from some ys to some xs, found before any node is added.
class GradientFlow {
 public:
  /// Throws one error that lists all the ops between the xs and the ys that have no gradient rule.
  GradientFlow(const Outputs& ys, const Outputs& xs);

  bool carries(Output tensor) const { return carriers_.contains(tensor); }
  /// Whether the node is to give this input a gradient.
  bool carries(const Node& node, size_t input) const;

 private:
  std::unordered_set<Output> carriers_;
  /// For each branch and loop, this holds the inputs that get a gradient from inside its bodies.
  std::unordered_map<const Node*, std::unordered_set<Output>> entering_;
};

}  // namespace gradscope
