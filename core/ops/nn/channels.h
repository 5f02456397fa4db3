#pragma once

#include "core/base/value.h"
#include "core/graph/decomposition.h"
#include "core/graph/shape_context.h"

// The ops that have a value per channel share these helpers.
namespace gradscope::ops {

inline std::string data_format_of(const Node& node) {
  return node.def->find_attr("data_format") ? node.attr<std::string>("data_format") : "NHWC";
}

/// Returns 1 if the node's channels come first, or -1 if they come last.
inline int64_t channel_axis(const Node& node) { return data_format_of(node).ends_with('C') ? -1 : 1; }

/// Checks that input `vector` has one element for each channel of `x`. Returns `x`, with its channel count filled in.
inline Shape with_channels_of(const ShapeContext& c, const Shape& x, size_t vector) {
  const int64_t axis = channel_axis(c.node());
  const int64_t length = c.with_rank(vector, 1)[0];
  require(sizes_compatible(length, x[axis]), c.input_name(vector), " has ", length, " elements, but must have ",
          x[axis], ": one for each channel of shape ", x, " in data_format ", data_format_of(c.node()));
  return x.has_rank() && length != kUnknown ? x.with(x.axis(axis), length) : x;
}

/// Adds steps to a decomposition that reshape a per-channel vector to broadcast with the op's first input.
inline Decomposition::Value along_channels(Decomposition& d, Decomposition::Value vector) {
  if (channel_axis(d.node()) == -1) return vector;
  Dims sizes(static_cast<size_t>(d.spec(d.input(0)).shape.rank() - 1), 1);
  sizes[0] = -1;
  return d.op("Reshape", {vector, d.constant(Value(sizes).as(DType::int64))});
}

/// Adds a step to a decomposition that sums each channel of `x`.
inline Decomposition::Value sum_of_channels(Decomposition& d, Decomposition::Value x) {
  const Shape shape = d.spec(x).shape;
  Dims axes;
  for (int64_t axis = 0; axis < shape.rank(); ++axis) {
    if (axis != shape.axis(channel_axis(d.node()))) axes.push_back(axis);
  }
  return d.op("Sum", {x, d.constant(Value(axes).as(DType::int64))});
}

}  // namespace gradscope::ops
