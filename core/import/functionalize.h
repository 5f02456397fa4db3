#pragma once

#include <functional>
#include <string>

#include "core/graph/scope.h"

// The rewriting behind functionalize_frames.
namespace gradscope {

/// Whether the node has this op, or its `Ref` form.
bool is_op(const Node& node, std::string_view op);

/// The nodes that make up one loop.
struct Frame {
  struct Variable {
    const Node* enter = nullptr;
    const Node* merge = nullptr;
    const Node* next = nullptr;
    /// Null where the file has no use for them.
    const Node* fork = nullptr;
    Nodes exits;
  };

  std::string name;
  Nodes enters;
  std::vector<Variable> variables;
  const Node* condition = nullptr;
};

void functionalize_loop(Graph& graph, const Frame& frame);

/// Which side of a predicate a node lies on, if any.
using SideOf = std::function<std::optional<bool>(Output)>;

/// `merges` each join the two sides of `predicate`.
void functionalize_branch(Graph& graph, Output predicate, const Nodes& merges, const Nodes& switches,
                          const SideOf& side_of);

}  // namespace gradscope
