#pragma once

#include <functional>
#include <unordered_map>

#include "core/graph/scope.h"

namespace gradscope {

/// Copies, on demand, the part of a region of the graph that a tensor needs. An owner is copied with all of its bodies.
class Cloner {
 public:
  /// Says where the copies go and how they are reported. It applies inside nested bodies too.
  struct Policy {
    /// Returns the scope to put a node's copy in.
    std::function<Scope(const Scope& around, const Node& original)> place;
    /// Whether each copy is a replacement, so that errors and traces name its original.
    bool replaces_original = false;
  };
  using Region = std::function<bool(const Node&)>;

  /// Tensors outside the region are used as they are.
  Cloner(const Scope& into, Region region, Policy policy);

  /// Uses `copy` wherever `original` is needed, so that neither `original` nor its inputs are copied for it.
  void map(Output original, Output copy) { outputs_[original] = copy; }
  Output copy(Output original);
  Outputs copy(const Outputs& originals);
  /// Copies the source of a control edge. Returns null for a node whose output was given to `map`, since that node runs
  /// before the whole copy anyway.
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
  /// The originals whose copies still lack their custom gradient. It is copied last, as it may capture later tensors.
  Nodes with_custom_gradient_;
};

}  // namespace gradscope
