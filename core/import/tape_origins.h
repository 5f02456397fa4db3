#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Sets the `origin` of the nodes in this list that a GradientTape added, and of the AddN nodes that sum their results.
///
/// A tape's node names tell only the scope of the forward node. The candidates in that scope are narrowed down by the
/// forward tensors that the gradient node takes, and by the origins of the gradient nodes before and after it.
void link_tape_nodes(Graph& graph, const Nodes& nodes);

}  // namespace gradscope
