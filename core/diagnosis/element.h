#pragma once

#include "core/base/shape.h"

namespace gradscope {

/// Returns the coordinates of the element at a row-major position.
inline Dims coordinates_of(int64_t position, const Shape& shape) {
  Dims coordinates = shape.dims();
  for (size_t axis = coordinates.size(); axis-- > 0;) {
    const int64_t size = coordinates[axis];
    coordinates[axis] = position % size;
    position /= size;
  }
  return coordinates;
}

/// Returns the row-major position of the element that broadcasting puts at these coordinates.
inline int64_t broadcast_position(const Dims& coordinates, const Shape& shape) {
  int64_t position = 0;
  auto coordinate = coordinates.end() - static_cast<ptrdiff_t>(shape.rank());
  for (const int64_t size : shape.dims()) position = position * size + *coordinate++ % size;
  return position;
}

}  // namespace gradscope
