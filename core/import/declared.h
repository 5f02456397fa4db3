#pragma once

#include <vector>

#include "core/graph/op_def.h"

/// These functions read dtypes and shapes from the attributes of a file's node. They never throw, because they serve
/// nodes that cannot be bound to an op.
namespace gradscope {

/// Returns one dtype for each tensor of these arguments, or `unknown` where no attribute gives it. The result ends at
/// the first list whose length is not known.
std::vector<DType> declared_dtypes(const std::vector<ArgDef>& arguments, const Node& node);

/// Guesses the output dtypes of an unknown op from the attribute names that TensorFlow usually uses. It assumes one
/// output by default, so that fetching the node's result reports the missing op.
std::vector<DType> guessed_dtypes(const Node& node);

/// Returns the shape that the file records for an output in `_output_shapes`, or an unknown shape.
Shape recorded_shape(const Node& node, size_t output);

}  // namespace gradscope
