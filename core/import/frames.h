#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Lifts TensorFlow's older loops (`Enter` … `Exit`) and branches (`Switch` … `Merge`) into unlisted `While` and `If`
/// nodes, whose bodies are copies. Each `Exit` and `Merge` then hands on a result of one of those. To all but a run and
/// a gradient, the file's nodes are as they were. What cannot be lifted says why in `unsupported`.
void functionalize_frames(Graph& graph);

}  // namespace gradscope
