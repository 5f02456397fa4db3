#pragma once

#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace gradscope {

/// Where a checkpoint keeps a variable.
struct CheckpointKey {
  const Node* variable;
  std::string key;
  /// For one part of a partitioned variable, the whole shape and the part, as in `10 4 0,5:-`.
  std::string slice;
};

/// What the graph's own restore ops would load. A graph without any is taken to use its variables' names as keys.
/// Variables of a dtype that the core lacks are left out.
std::vector<CheckpointKey> checkpoint_keys(const Graph& graph);

}  // namespace gradscope
