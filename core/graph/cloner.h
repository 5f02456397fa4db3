#pragma once

#include <functional>
#include <unordered_map>

#include "core/graph/scope.h"

namespace gradscope {

/// Copies, on demand, the part of a region of the graph that a tensor needs.
class Cloner {
 public:
  /// What differs between the uses of a cloner. It applies inside nested bodies too.
  struct Policy {
    /// The scope to put a node's copy in; may refuse the node.
    std::function<Scope(const Scope& around, const Node& original)> place;
    /// Off, control edges and effects are dropped, so that only values are computed again.
    bool keeps_effects = false;
    /// Errors and traces are to name the original instead.
    bool stands_for_original = false;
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
  bool is_to_copy(Output tensor) const;
  bool is_to_copy(const Node& node) const;
  void copy_with_sources(const Node& goal);
  const Node& copy_alone(const Node& original);
  const Node& copy_owner(const Scope& scope, const Node& original);

  Scope into_;
  Region region_;
  Policy policy_;
  Cloner* outer_ = nullptr;
  std::unordered_map<Output, Output> outputs_;
  std::unordered_map<const Node*, const Node*> nodes_;
};

/// The last part of a node's name.
std::string_view base_name(const Node& node);

}  // namespace gradscope
