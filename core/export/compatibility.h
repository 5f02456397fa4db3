#pragma once

#include "core/graph/node.h"

namespace gradscope {

/// Why TensorFlow 2.19 would refuse a built node, or run it differently; empty if it would not.
std::string tensorflow_incompatibility(const Node& node);

}  // namespace gradscope
