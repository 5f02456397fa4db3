#pragma once

#include "core/export/onnx/builder.h"

// An op is written as a pattern: a short text in the style of ONNX's own textual syntax.
//
//   e = Exp($0); Div(e, ReduceSum<keepdims=1>(e, [-1]))
//
// Assignments come first, and then one expression for each output of the node.
//
//   Op<name=value>(…)   An ONNX node. A value is a number, a list, a word, an `@setting`, or a Loop's body.
//   helper(…)           Another pattern, from a family's helpers, with these arguments as its inputs.
//   $0                  An input. `_` is an optional input that is left out.
//   0.5                 A scalar of the node's dtype. `#1` is an int64 scalar, and `[1, -1]` an int64 vector.
//   @axis               A setting: one of the node's attributes, or a value that the op's function has set.
//   {i, go, sum: …}     A Loop's body, with its parameters.
namespace gradscope::onnx_export {

/// Adds the nodes of a pattern. The setting `T` is the dtype of its scalars.
Names expand(ModelBuilder& model, std::string_view pattern, const Names& inputs, const Attrs& settings);

/// Returns `count` copies of a text, in which each `%` becomes the copy's number, counted from `first`. The copies are
/// separated by commas, unless the text ends in a semicolon.
std::string repeated(std::string_view text, int64_t count, int64_t first = 0);

}  // namespace gradscope::onnx_export
