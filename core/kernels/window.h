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

/// Depth, height and width. A flat image is one layer deep.
using Window = std::array<WindowAxis, 3>;

/// Neighbouring taps on one row of a window, all inside the image.
struct TapRun {
  /// The first tap, counted through the window, and the input pixel under it, counted through the batch.
  size_t tap;
  size_t pixel;
  size_t length;
};

/// Visits the window of each output pixel of a batch, in order. No axis may be empty.
class WindowWalk {
 public:
  explicit WindowWalk(const Window& window) : window_(window) {}

  /// The taps of the next window that do not fall on padding. They last until the next call.
  std::span<const TapRun> next();

  /// Moves to the next window, and calls `visit(tap, pixel)` for each of those taps.
  template <class Visit>
  void visit_next(Visit visit) {
    const auto step = static_cast<size_t>(window_[2].dilation);
    for (const TapRun& run : next()) {
      for (size_t i = 0; i < run.length; ++i) visit(run.tap + i, run.pixel + (i * step));
    }
  }

 private:
  Window window_;
  int64_t image_ = 0;
  std::array<int64_t, 3> position_{};
  std::vector<TapRun> runs_;
};

}  // namespace gradscope::kernels
