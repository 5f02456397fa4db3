// This file translates convolutions and transposed convolutions.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"
#include "core/import/onnx/ops/sliding_window.h"

namespace gradscope::onnx {
namespace {

SlidingWindow filter_window(Translation& t) {
  const Shape taps = t.input(1).shape().slice(2);
  if (!taps.is_known() && !t.attribute("kernel_shape"))
    fail(Code::unimplemented, "the sizes of its filter must be known before the run, or given as 'kernel_shape'");
  return {t, taps.is_known() ? taps.dims() : Dims()};
}

/// Transposes a filter from ONNX's `[out, in, taps…]` to TensorFlow's `[taps…, in, out]`.
Output filter_with_taps_first(const Emitter& e, const SlidingWindow& window, Output weights) {
  return e.transpose(window.with_row(e, weights), window.axes() == 3 ? Dims{2, 3, 4, 1, 0} : Dims{2, 3, 1, 0});
}

Output with_bias(Translation& t, Output images) {
  return t.has_input(2) ? t.op("BiasAdd", {images, t.input(2)}, {{"data_format", std::string("NCHW")}}) : images;
}

int64_t group_count(Translation& t) {
  const int64_t groups = t.integer("group", 1);
  require(groups > 0 && groups <= INT32_MAX, "its attribute 'group' must be positive, not ", groups);
  return groups;
}

Output convolve(Translation& t) {
  Output x = t.input(0);
  const Shape& weights = t.input(1).shape();
  SlidingWindow window = filter_window(t);
  const int64_t groups = group_count(t);
  require(sizes_compatible(x.shape()[1], multiply_sizes(weights[1], groups)), "its input has ", x.shape()[1],
          " channels, but its weights ", weights, " in ", groups, " groups do not take that many");

  const char* padding = "SAME";
  if (window.settle_padding(x.shape())) {
    padding = window.is_padded() && window.axes() < 3 ? "EXPLICIT" : "VALID";
    if (window.is_padded() && window.axes() == 3) x = t.op("Pad", {x, window.margins(t)});
  } else if (window.auto_pad == "SAME_LOWER") {
    fail(Code::unimplemented,
         "its attribute 'auto_pad' is SAME_LOWER with a stride, which needs the image's size to be known");
  }
  Output filter = filter_with_taps_first(t, window, t.input(1));
  const char* op = window.axes() == 3 ? "Conv3D" : "Conv2D";
  if (groups > 1 && weights[1] == 1 && window.axes() < 3) {
    op = "DepthwiseConv2dNative";
    filter = t.op("Reshape", {filter, Dims{window.axes() == 1 ? 1 : window.sizes[0], window.sizes.back(), groups, -1}});
  }
  return with_bias(
      t, window.without_row(t, t.op(op, {window.with_row(t, x), filter}, window.attrs(padding, /*is_pool=*/false))));
}

/// Translates ONNX Runtime's FusedConv, which may add a fourth input before its activation.
Output convolve_and_activate(Translation& t) {
  const Output y = convolve(t);
  return fused_activation(t, t.has_input(3) ? t.op("AddV2", {y, t.input(3)}) : y);
}

/// Sets the window's padding to how much is cut from each end of the full result. A negative amount adds zeros.
void settle_cropping(Translation& t, SlidingWindow& window) {
  Dims extra = t.integers("output_padding");
  if (extra.empty()) extra.resize(window.axes());
  Dims wanted = t.integers("output_shape");
  if (wanted.size() == window.axes() + 2) wanted.erase(wanted.begin(), wanted.begin() + 2);
  require(extra.size() == window.axes() && (wanted.empty() || wanted.size() == window.axes()),
          "its attributes 'output_padding' and 'output_shape' must have an entry for each axis of the window");
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    require(extra[axis] >= 0 && extra[axis] <= INT32_MAX && (wanted.empty() || wanted[axis] >= 0),
            "its attribute 'output_padding' or 'output_shape' is out of range");
    const int64_t overhang = window.span(axis) + extra[axis] - window.strides[axis];
    if (!wanted.empty()) {
      const int64_t stretched = multiply_sizes(t.input().shape()[static_cast<int64_t>(axis) + 2], window.strides[axis]);
      if (stretched == kUnknown)
        fail(Code::unimplemented, "its attribute 'output_shape' needs the image's size to be known");
      const int64_t total = stretched - wanted[axis] + overhang;
      window.share_padding(axis, std::max<int64_t>(total, 0));
      window.after[axis] += std::min<int64_t>(total, 0);
    } else if (window.pads_automatically()) {
      window.share_padding(axis, overhang);
    }
    window.after[axis] -= extra[axis];
  }
}

/// Translates ConvTranspose as the gradient of a convolution with respect to its input.
Output convolve_transposed(Translation& t) {
  SlidingWindow window = filter_window(t);
  const int64_t groups = group_count(t);
  settle_cropping(t, window);
  const Output x = window.with_row(t, t.input(0));
  const Output filter = filter_with_taps_first(t, window, t.input(1));

  // Conv2DBackpropInput can crop through its padding, and can add zeros at the end if they are fewer than a stride.
  bool crops_itself = window.axes() < 3;
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    crops_itself = crops_itself && window.before[axis] >= 0 && window.after[axis] > -window.strides[axis];
  }
  Dims factors(window.axes() == 1 ? 1 : 0, 1);
  Dims offsets(factors.size(), 0);
  for (size_t axis = 0; axis < window.axes(); ++axis) {
    factors.push_back(window.strides[axis]);
    offsets.push_back(window.span(axis) - window.strides[axis] -
                      (crops_itself ? window.before[axis] + window.after[axis] : 0));
    if (crops_itself) window.after[axis] = std::max<int64_t>(window.after[axis], 0);
  }
  const Output sizes = t.folded([&] {
    const Output pixels = t.op("AddV2", {t.op("Mul", {t.sizes_between(x, 2, 5), factors}), offsets});
    return t.cast(t.join({t.sizes_between(x, 0, 1), t.op("Mul", {t.sizes_between(t.input(1), 1, 2), groups}), pixels}),
                  DType::int32);
  });
  const Attrs attrs = window.attrs(crops_itself && window.is_padded() ? "EXPLICIT" : "VALID", /*is_pool=*/false);
  Output y = window.without_row(
      t, t.op(window.axes() == 3 ? "Conv3DBackpropInputV2" : "Conv2DBackpropInput", {sizes, filter, x}, attrs));
  if (!crops_itself && window.is_padded())
    y = pad_or_crop(t, y, t.folded([&] { return t.op("Neg", {window.margins(t)}); }));
  return with_bias(t, y);
}

}  // namespace

OpTable convolution_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Conv", convolve},
      {"ConvTranspose", convolve_transposed},
      {"com.microsoft.FusedConv", convolve_and_activate, "fused"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
