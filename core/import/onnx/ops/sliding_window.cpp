#include "core/import/onnx/ops/sliding_window.h"

#include <algorithm>

namespace gradscope::onnx {
namespace {

/// This limit keeps the product of two settings within 64 bits.
constexpr int64_t kLargestWindowSetting = 1 << 24;

}  // namespace

Dims window_setting(Translation& t, const char* name, const Dims& fallback, int64_t least) {
  Dims given = t.integers(name);
  if (given.empty()) given = fallback;
  require(fallback.empty() || given.size() == fallback.size(), "its attribute '", name, "' must have ", fallback.size(),
          " entries, not ", given.size());
  for (const int64_t entry : given) {
    require(entry >= least && entry <= kLargestWindowSetting, "its attribute '", name, "' ", given,
            " is missing or out of range");
  }
  return given;
}

SlidingWindow::SlidingWindow(Translation& t, const Dims& filter_sizes)
    : sizes(window_setting(t, "kernel_shape", filter_sizes, 1)),
      strides(window_setting(t, "strides", Dims(sizes.size(), 1), 1)),
      dilations(window_setting(t, "dilations", Dims(sizes.size(), 1), 1)),
      auto_pad(t.choice("auto_pad", "NOTSET|VALID|SAME_UPPER|SAME_LOWER")) {
  if (axes() < 1 || axes() > 3)
    fail(Code::unimplemented, "its window has ", axes(), " axes, but gradscope has only one to three");
  require(t.input().shape().compatible_with(Shape::of_rank(std::ssize(sizes) + 2)), "its window has ", axes(),
          " axes, which does not fit an input of shape ", t.input().shape());
  Dims pads = window_setting(t, "pads", Dims(2 * axes(), 0), 0);
  if (auto_pad != "NOTSET") std::ranges::fill(pads, 0);
  before.assign(pads.begin(), pads.begin() + std::ssize(sizes));
  after.assign(pads.begin() + std::ssize(sizes), pads.end());
}

bool SlidingWindow::is_padded() const { return before != Dims(axes(), 0) || after != Dims(axes(), 0); }
bool SlidingWindow::is_dilated() const { return dilations != Dims(axes(), 1); }

void SlidingWindow::share_padding(size_t axis, int64_t total) {
  const int64_t half = total >= 0 ? total / 2 : (total - 1) / 2;
  before[axis] = auto_pad == "SAME_UPPER" ? half : total - half;
  after[axis] = total - before[axis];
}

bool SlidingWindow::settle_padding(const Shape& images) {
  for (size_t axis = 0; pads_automatically() && axis < axes(); ++axis) {
    const int64_t length = strides[axis] == 1 ? 1 : images[static_cast<int64_t>(axis) + 2];
    if (length == kUnknown) return false;
    share_padding(axis, std::max<int64_t>(span(axis) - 1 - ((length - 1) % strides[axis]), 0));
  }
  return true;
}

Output SlidingWindow::margins(const Emitter& e) const {
  Dims rows(4, 0);
  for (size_t axis = 0; axis < axes(); ++axis) rows.insert(rows.end(), {before[axis], after[axis]});
  return e.constant(Tensor::of<int64_t>({std::ssize(sizes) + 2, 2}, rows), DType::int64);
}

Attrs SlidingWindow::attrs(std::string_view padding, bool is_pool) const {
  const size_t leading = axes() == 1 ? 3 : 2;
  const auto for_all_axes = [&](Dims settings) {
    settings.insert(settings.begin(), leading, 1);
    return settings;
  };
  Attrs attrs{{"strides", for_all_axes(strides)},
              {"padding", std::string(padding)},
              {"data_format", std::string(axes() == 3 ? "NCDHW" : "NCHW")}};
  attrs.set(is_pool ? "ksize" : "dilations", for_all_axes(is_pool ? sizes : dilations));
  if (padding != "EXPLICIT") return attrs;
  Dims paddings(2 * leading, 0);
  for (size_t axis = 0; axis < axes(); ++axis) paddings.insert(paddings.end(), {before[axis], after[axis]});
  attrs.set("explicit_paddings", paddings);
  return attrs;
}

Output SlidingWindow::with_row(const Emitter& e, Output images) const {
  return axes() == 1 ? e.op("ExpandDims", {images, 2}) : images;
}

Output SlidingWindow::without_row(const Emitter& e, Output images) const {
  return axes() == 1 ? e.op("Squeeze", {images}, {{"squeeze_dims", Dims{2}}}) : images;
}

}  // namespace gradscope::onnx
