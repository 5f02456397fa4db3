#pragma once

#include <span>

#include "core/graph/node.h"

namespace gradscope {

/// Checks a node's inputs and attributes against its op, fills in the attributes that follow from the inputs, and
/// gives it its outputs with their dtypes. A node from a file may have unknown attributes and inputs of unknown dtype.
void bind_signature(Node& node);

/// Checks the dtypes that reach a node in a run, some of which may not have been known when it was built.
void check_input_dtypes(const Node& node, std::span<const Spec> inputs);

/// Sets `follows_write` from the nodes that this one waits for.
void note_order_after_writes(Node& node);

/// Runs the op's shape rule on what is known of the inputs.
void infer_shapes(Node& node);

}  // namespace gradscope
