#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace gradscope::kernels {

/// How a window slides along one axis of an image.
struct WindowAxis {
  int64_t input = 1;
  int64_t output = 1;
  /// How many elements the window takes. They lie `dilation` apart.
  int64_t taps = 1;
  int64_t dilation = 1;
  int64_t stride = 1;
  /// How far before the image the first window starts.
  int64_t padding = 0;
};

/// Taps `[first, end)` of a window lie inside the image, and tap 0 lies at `origin`.
struct Overlap {
  int64_t origin;
  int64_t first;
  int64_t end;
};

Overlap overlap_at(const WindowAxis& axis, int64_t position);

/// A window's geometry along the depth, height and width. A 2-D image has a depth of 1.
using Window = std::array<WindowAxis, 3>;

/// Neighbouring taps on one row of a window, all inside the image.
struct TapRun {
  /// `tap` is the first tap's index in the window, and `pixel` is the index in the batch of the input pixel under it.
  size_t tap;
  size_t pixel;
  size_t length;
};

/// Visits the window of each output pixel of a batch, in order. No axis may be empty.
class WindowWalk {
 public:
  explicit WindowWalk(const Window& window) : window_(window) {}

  /// Returns the taps of the next window that do not fall on padding. The result is valid until the next call.
  std::span<const TapRun> next();

 private:
  Window window_;
  int64_t image_ = 0;
  std::array<int64_t, 3> position_{};
  std::vector<TapRun> runs_;
};

}  // namespace gradscope::kernels
