#pragma once

#include "core/graph/node.h"

// What a diagnosis needs to know about ops beyond their gradient rules.
namespace gradscope {

/// An activation function, with the range of results at which it lets a gradient through.
struct Activation {
  std::string_view op;
  /// Results strictly between `low` and `high` have a slope of more than about a hundredth of the steepest.
  double low;
  double high;
  /// Whether the slope outside that range is small, rather than zero.
  bool has_tails;
};

/// Returns the activation that a node computes, or null if its op is not an activation.
const Activation* activation_of(const Node& node);

/// Whether the node is a matrix product or a convolution.
bool is_product(const Node& node);
/// Whether the node multiplies its operands, so that an operand of zeros makes its result zero.
bool multiplies(const Node& node);
/// Whether the node only adds or subtracts, and so passes its gradient to each operand, summed over any broadcast.
bool only_adds(const Node& node);
/// Whether the node keeps a value within bounds, and so has no slope beyond them.
bool clips(const Node& node);
bool selects(const Node& node);
bool is_softmax(const Node& node);
bool is_cross_entropy(const Node& node);

/// Returns the axis of a tensor along which a layer's units lie: 1 if its channels come first, and otherwise -1.
int64_t unit_axis(Output tensor);

}  // namespace gradscope
