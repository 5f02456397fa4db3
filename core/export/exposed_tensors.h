#pragma once

#include <unordered_map>

#include "core/graph/graph.h"

namespace gradscope {

/// Finds the tensors inside calls, branches and loops that are used by nodes outside them.
///
/// A gradscope node, typically a gradient, may use a tensor inside a body, but in a GraphDef nothing can refer into a
/// function. So each owner between the tensor and its user gets an extra output. A call returns the tensor itself. A
/// loop returns a list of its values from all trips, and a branch returns a list that is empty if the other side ran.
class ExposedTensors {
 public:
  explicit ExposedTensors(const Graph& graph);

  /// Returns the exposed tensors in this owner's bodies, at any depth, in order of creation.
  const Outputs& of(const Node& owner) const;
  /// Returns the index of the extra output through which the owner exposes `tensor`.
  int output_index(const Node& owner, Output tensor) const;

 private:
  void note_use(const Body* from, Output tensor);

  std::unordered_map<const Node*, Outputs> by_owner_;
};

/// Returns the node directly in `body` that is `node` or contains it, or null if `node` lies outside `body`.
const Node* outermost_in(const Body* body, const Node& node);

}  // namespace gradscope
