#pragma once

#include <functional>
#include <unordered_map>

#include "core/graph/scope.h"

namespace gradscope {

/// Copies, on demand, the part of a region of the graph that a tensor needs. An owner is copied with all of its bodies.
class Cloner {
 public:
  /// What differs between the uses of a cloner. It applies inside nested bodies too.
  struct Policy {
    /// The scope to put a node's copy in.
    std::function<Scope(const Scope& around, const Node& original)> place;
    /// Errors and traces are to name the original instead.
    bool replaces_original = false;
  };
  using Region = std::function<bool(const Node&)>;

  /// Tensors outside the region are used as they are.
  Cloner(const Scope& into, Region region, Policy policy);

  /// Makes the copy stop at `original`.
  void map(Output original, Output copy) { outputs_[original] = copy; }
  Output copy(Output original);
  Outputs copy(const Outputs& originals);
  /// For a control edge. Null where the copy stops, since what the edge waited for then lies before the whole copy.
  const Node* copy(const Node& original);

 private:
  const Node* still_to_copy(const Node& node) const;
  void copy_with_sources(const Node& goal);
  const Node& copy_alone(const Node& original);
  const Node& copy_owner(const Scope& scope, const Node& original);
  void copy_custom_gradients();

  Scope into_;
  Region region_;
  Policy policy_;
  /// The original bodies that are being copied, the innermost last.
  std::vector<const Body*> open_bodies_;
  std::unordered_map<Output, Output> outputs_;
  std::unordered_map<const Node*, const Node*> nodes_;
  /// The originals whose copies still lack their custom gradient, which may use tensors that come after them.
  Nodes with_custom_gradient_;
};

}  // namespace gradscope
