#pragma once

#include "core/graph/shape_context.h"

// What the ops with a value per channel share.
namespace gradscope::ops {

inline std::string data_format_of(const Node& node) {
  return node.def->find_attr("data_format") ? node.attr<std::string>("data_format") : "NHWC";
}

/// 1 or -1.
inline int64_t channel_axis(const Node& node) { return data_format_of(node).ends_with('C') ? -1 : 1; }

/// The shape `x`, given that another input is a vector with an element for each of its channels.
inline Shape with_channels_of(const ShapeContext& c, const Shape& x, size_t vector) {
  const int64_t axis = channel_axis(c.node());
  const int64_t length = c.with_rank(vector, 1)[0];
  require(sizes_compatible(length, x[axis]), c.input_name(vector), " has ", length, " elements, but must have ",
          x[axis], ": one for each channel of shape ", x, " in data_format ", data_format_of(c.node()));
  return x.has_rank() && length != kUnknown ? x.with(x.axis(axis), length) : x;
}

}  // namespace gradscope::ops
