#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Turns TensorFlow 1's loops (`Enter` … `Exit`) and branches (`Switch` … `Merge`) into `While` and `If` nodes.
///
/// TensorFlow 1 has no bodies. A loop is a cycle of ordinary nodes, called a frame, and a branch is the nodes between
/// some Switches and the Merges that join their two sides. This pass finds each such region, inner ones first, and
/// copies its nodes into the bodies of a new While or If. Each Exit and Merge is then rewired to pass on a result of
/// the new node. That node is not listed in the graph, so only runs and gradients use it, and users still see the
/// file's nodes. If a region cannot be converted, its Exits or Merges say why in `unsupported`.
void functionalize_frames(Graph& graph);

}  // namespace gradscope
