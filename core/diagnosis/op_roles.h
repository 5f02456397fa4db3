#pragma once

#include "core/graph/op_def.h"

// These functions read what the clauses `category` and `activation` of an op's definition tell a diagnosis.
namespace gradscope {

/// Returns the activation that a node computes, or null if its op is not an activation.
const Activation* activation_of(const Node& node);

/// Whether the node is a matrix product or a convolution.
bool is_product(const Node& node);
/// Whether the node multiplies its operands, so that an operand of zeros makes its result zero.
bool multiplies(const Node& node);
bool only_adds(const Node& node);
bool clips(const Node& node);
bool selects(const Node& node);
bool is_softmax(const Node& node);
bool is_cross_entropy(const Node& node);

/// Returns the axis of a tensor along which a layer's units lie: 1 if its channels come first, and otherwise -1.
int64_t unit_axis(Output tensor);

}  // namespace gradscope
