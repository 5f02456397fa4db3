#pragma once

#include "core/graph/shape_context.h"

// The shape rules of the array ops share these helpers.
namespace gradscope::ops {

/// The position of a new axis, which may be counted from the end of the result. The rank must be known.
inline int64_t new_axis_position(const Shape& input, int64_t axis) {
  const int64_t places = input.rank() + 1;
  require(axis >= -places && axis < places, "cannot insert axis ", axis, " into shape ", input, "; it must be in [",
          -places, ", ", places, ")");
  return axis < 0 ? axis + places : axis;
}

inline Shape with_new_axis(const Shape& input, int64_t axis, int64_t length) {
  if (!input.has_rank()) return input;
  const int64_t position = new_axis_position(input, axis);
  return input.slice(0, position) + Shape{length} + input.slice(position);
}

/// Checks that the first axis of input `list` has one entry for each axis of `input`. Returns `input`, with its rank
/// filled in from the list if that was unknown.
inline Shape with_entry_per_axis(const ShapeContext& c, const Shape& input, size_t list, int64_t list_rank = 1) {
  const int64_t entries = c.with_rank(list, list_rank)[0];
  require(sizes_compatible(entries, input.rank()), c.input_name(list), " has ", entries, " entries, but must have ",
          input.rank(), ": one for each axis of ", c.input_name(0), "[shape=", input, "]");
  return input.has_rank() ? input : Shape::of_rank(entries);
}

/// The value of an input that must be an integer scalar, if it is known yet.
inline std::optional<int64_t> scalar_integer(ShapeContext& c, size_t input) {
  c.with_rank(input, 0);
  return c.integer(input);
}

}  // namespace gradscope::ops
