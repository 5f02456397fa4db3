#pragma once

#include "core/graph/node.h"

namespace gradscope {

/// Returns why TensorFlow 2.19 would refuse a node or run it differently, or "" if the node is compatible.
std::string tensorflow_incompatibility(const Node& node);

}  // namespace gradscope
