#pragma once

#include "core/graph/node.h"

namespace gradscope {

/// Checks a node's inputs and attributes against its op, fills in the attributes that follow from the inputs, and
/// gives it its outputs with their dtypes. A node from a file may have unknown attributes and inputs of unknown dtype.
void bind_signature(Node& node);

/// Runs the op's shape rule on what is known of the inputs.
void infer_shapes(Node& node);

}  // namespace gradscope
