#pragma once

#include "core/graph/shape_context.h"
#include "core/kernels/copy.h"

// These helpers serve the ops that add or remove margins, which are given as a [before, after] pair for each axis.
namespace gradscope::ops {

/// Returns an input's pairs as a flat list, if they are known yet. It refuses a negative margin.
inline std::optional<Dims> margins_of(ShapeContext& c, size_t input) {
  require(sizes_compatible(c.with_rank(input, 2)[1], 2), c.input_name(input),
          " must have a [before, after] pair for each axis, but its shape is ", c.shape(input));
  auto margins = c.integers(input);
  for (size_t i = 0; margins && i < margins->size(); ++i) {
    require((*margins)[i] >= 0, c.input_name(input), "[", i / 2, ",", i % 2, "] = ", (*margins)[i],
            " must not be negative; to cut elements off, use Slice");
  }
  return margins;
}

inline int64_t both_margins(const Dims& margins, size_t axis) {
  return add_sizes(margins[2 * axis], margins[2 * axis + 1]);
}

/// Returns the length of an axis without its margins.
inline int64_t inner_length(int64_t length, const Dims& margins, size_t axis) {
  if (length == kUnknown) return kUnknown;
  const int64_t removed = both_margins(margins, axis);
  require(removed <= length, "cannot remove margins of ", removed, " in all from an axis of size ", length);
  return length - removed;
}

/// Returns the coordinates at which the unpadded tensor starts, which are the first margin of each pair.
inline Dims corner_of(const Dims& margins) {
  Dims corner;
  for (size_t i = 0; i < margins.size(); i += 2) corner.push_back(margins[i]);
  return corner;
}

}  // namespace gradscope::ops
