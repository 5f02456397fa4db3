#pragma once

#include <vector>

#include "core/graph/op_def.h"

/// What the attributes of a node from a file say about its tensors. Nothing here checks or throws: these serve nodes
/// that cannot be bound to an op.
namespace gradscope {

/// One dtype per tensor of these arguments, unknown where no attribute tells. Stops at a list of unknown length.
std::vector<DType> declared_dtypes(const std::vector<ArgDef>& arguments, const Node& node);

/// The outputs of an unknown op, going by TensorFlow's habits in naming attributes. Without a sign to the contrary
/// there is one, so that asking for the node's result is answered with what is missing.
std::vector<DType> guessed_dtypes(const Node& node);

/// An output's shape as the file's writer noted it in `_output_shapes`, or else unknown.
Shape recorded_shape(const Node& node, size_t output);

}  // namespace gradscope
