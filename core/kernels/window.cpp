#include "core/kernels/window.h"

namespace gradscope::kernels {

Overlap overlap_at(const WindowAxis& axis, int64_t position) {
  const int64_t origin = (position * axis.stride) - axis.padding;
  const auto taps_before = [&](int64_t edge) { return (edge - origin + axis.dilation - 1) / axis.dilation; };
  const bool overhangs = origin + ((axis.taps - 1) * axis.dilation) >= axis.input;
  return {.origin = origin,
          .first = origin < 0 ? taps_before(0) : 0,
          .end = overhangs ? taps_before(axis.input) : axis.taps};
}

std::span<const TapRun> WindowWalk::next() {
  const auto& [depth, height, width] = window_;
  const Overlap layers = overlap_at(depth, position_[0]);
  const Overlap rows = overlap_at(height, position_[1]);
  const Overlap columns = overlap_at(width, position_[2]);
  const int64_t x = columns.origin + (columns.first * width.dilation);

  runs_.clear();
  for (int64_t layer = layers.first; layer < layers.end && columns.first < columns.end; ++layer) {
    const int64_t z = (image_ * depth.input) + layers.origin + (layer * depth.dilation);
    for (int64_t row = rows.first; row < rows.end; ++row) {
      const int64_t y = (z * height.input) + rows.origin + (row * height.dilation);
      runs_.push_back({.tap = static_cast<size_t>((((layer * height.taps) + row) * width.taps) + columns.first),
                       .pixel = static_cast<size_t>((y * width.input) + x),
                       .length = static_cast<size_t>(columns.end - columns.first)});
    }
  }

  for (size_t axis = position_.size(); axis-- > 0;) {
    if (++position_[axis] < window_[axis].output) return runs_;
    position_[axis] = 0;
  }
  ++image_;
  return runs_;
}

}  // namespace gradscope::kernels
