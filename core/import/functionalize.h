#pragma once

#include <functional>
#include <string>

#include "core/graph/scope.h"

// These functions build the While and If nodes for the regions that `functionalize_frames` finds.
namespace gradscope {

/// Returns whether the node has this op or its `Ref` form, such as `RefEnter` for `Enter`.
bool is_op(const Node& node, std::string_view op);

/// A frame holds the control nodes of one TensorFlow 1 loop.
struct Frame {
  /// A loop variable flows from its Enter through a Merge and a Switch, and then either to its Exits or through the
  /// loop's body to a NextIteration, which leads back to the Merge.
  struct Variable {
    const Node* enter = nullptr;
    const Node* merge = nullptr;
    const Node* next = nullptr;
    /// The Switch is null, and there are no Exits, if the file left them out as unused.
    const Node* switch_node = nullptr;
    Nodes exits;
  };

  std::string name;
  Nodes enters;
  std::vector<Variable> variables;
  const Node* condition = nullptr;
};

/// Builds a While from the frame, and makes the frame's Exits pass on its results.
void functionalize_loop(Graph& graph, const Frame& frame);

/// Returns the side of the predicate that a tensor lies on, or nothing if it lies outside the branch.
using SideOf = std::function<std::optional<bool>(Output)>;

/// Builds an If, and makes `merges` pass on its results. Each of them must join the two sides of `predicate`.
void functionalize_branch(Graph& graph, Output predicate, const Nodes& merges, const Nodes& switches,
                          const SideOf& side_of);

}  // namespace gradscope
