#pragma once

#include "core/graph/node.h"

// These functions word the nodes, numbers and weights in a diagnosis's messages.
namespace gradscope {

/// Writes a number with three significant digits, or as a whole number if its size is from 100 up to 100,000.
std::string rounded_text(double number);
/// Writes a share as a percentage, such as `97%`.
std::string percent_text(double share);

/// Names a node as its author knows it: `'b1_relu' (Relu)` for a node that is a whole layer, `the Softmax in 'attend'`
/// for a part of a layer, and `'Log_1' (Log)` outside any layer.
std::string node_phrase(const Node& node);
/// Returns the quoted name of the layer that a node lies in, or else of the node itself.
std::string place_phrase(const Node& node);
/// Returns a tensor's quoted name, which is its author's name for it if it has one.
std::string tensor_phrase(Output tensor);
/// Returns a sentence such as ` 2 weights get no gradient: …`, which lists the xs. There, `what` is `no gradient`.
std::string affected_sentence(const Outputs& xs, std::string_view what);
/// Returns the text with its first letter in upper case.
std::string as_sentence(std::string text);

}  // namespace gradscope
