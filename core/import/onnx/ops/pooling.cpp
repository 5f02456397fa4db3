// This file translates pooling over windows and over whole images.
#include <algorithm>
#include <array>
#include <limits>

#include "core/import/onnx/ops/families.h"
#include "core/import/onnx/ops/sliding_window.h"

namespace gradscope::onnx {
namespace {

/// Holds a pool's window twice: `window` includes the padding that `ceil_mode` adds, and `declared` does not.
struct Pool {
  explicit Pool(Translation& t)
      : window(t), has_known_padding(window.settle_padding(t.input().shape())), declared(window) {
    if (!has_known_padding && (window.auto_pad == "SAME_LOWER" || window.is_dilated())) refuse_unknown_size();
    if (!t.flag("ceil_mode") || window.auto_pad != "NOTSET") return;
    for (size_t axis = 0; axis < window.axes(); ++axis) {
      // A last window that would start in the padding is left out.
      int64_t& after = window.after[axis];
      after = std::min(after + window.strides[axis] - 1, std::max(after, window.span(axis) - 1));
    }
  }

  [[noreturn]] static void refuse_unknown_size() {
    fail(Code::unimplemented, "its attribute 'auto_pad' with a stride needs the image's size to be known");
  }

  SlidingWindow window;
  /// This is false if the padding is automatic and depends on sizes that are not known before the run.
  bool has_known_padding;
  SlidingWindow declared;
};

/// Returns one strided slice of the padded images for each tap, which is one position within the window.
Outputs pixels_by_tap(const Emitter& e, const SlidingWindow& window, Output padded) {
  constexpr int64_t kMaxTaps = 4096;
  const int64_t taps = Shape(window.sizes).size();
  if (taps > kMaxTaps)
    fail(Code::unimplemented, "its window has ", taps, " taps; with dilations or indices the limit is ", kMaxTaps);
  Dims strides = window.strides;
  strides.insert(strides.begin(), 2, 1);
  Outputs slices;
  for (int64_t tap = 0; tap < taps; ++tap) {
    Dims begin(strides.size(), 0);
    Dims end(strides.size(), 0);
    int64_t open_ends = 0b11;
    int64_t rest = tap;
    for (size_t axis = window.axes(); axis-- > 0; rest /= window.sizes[axis]) {
      begin[axis + 2] = rest % window.sizes[axis] * window.dilations[axis];
      end[axis + 2] = begin[axis + 2] - (window.span(axis) - 1);
      if (end[axis + 2] == 0) open_ends |= int64_t{4} << axis;
    }
    slices.push_back(
        e.op("StridedSlice", {padded, begin, end, strides}, {{"begin_mask", int64_t{0b11}}, {"end_mask", open_ends}}));
  }
  return slices;
}

Output padded_with(const Emitter& e, const SlidingWindow& window, Output images, double value) {
  if (!window.is_padded()) return images;
  return value == 0 ? e.op("Pad", {images, window.margins(e)}) : e.op("PadV2", {images, window.margins(e), value});
}

Output pooled(const Emitter& e, const SlidingWindow& window, std::string_view op, Output images,
              std::string_view padding) {
  const Attrs attrs = window.attrs(padding, /*is_pool=*/true);
  return window.without_row(e, e.op(cat(op, window.axes() == 3 ? "3D" : ""), {window.with_row(e, images)}, attrs));
}

/// Returns the flat index of each element of `x`. With `by_columns`, each image is numbered in column-major order.
Output element_numbers(const Emitter& e, Output x, bool by_columns) {
  const Output numbers = e.op("Range", {0, e.op("Size", {x}, {{"out_type", DType::int64}}), 1});
  Dims order = axis_range(0, rank_of(x));
  if (by_columns) std::reverse(order.begin() + 2, order.end());
  return e.transpose(e.op("Reshape", {numbers, e.folded([&] { return e.op("GatherV2", {e.shape(x), order, 0}); })}),
                     order);
}

Outputs max_pool(Translation& t) {
  const Output x = t.input();
  const Pool pool(t);
  const SlidingWindow& window = pool.window;
  const bool by_columns = t.flag("storage_order");
  if (!pool.has_known_padding && t.wants_output(1)) Pool::refuse_unknown_size();
  if (!pool.has_known_padding) return {pooled(t, window, "MaxPool", x, "SAME")};

  const bool goes_by_taps = window.is_dilated() || t.wants_output(1);
  const bool pads_itself = window.axes() < 3 && std::ranges::equal(window.before, window.sizes, std::less()) &&
                           std::ranges::equal(window.after, window.sizes, std::less());
  if (!goes_by_taps && pads_itself) return {pooled(t, window, "MaxPool", x, window.is_padded() ? "EXPLICIT" : "VALID")};
  const double lowest = kFloats.contains(x.dtype()) ? -std::numeric_limits<double>::infinity() : lowest_of(x.dtype());
  const Output padded = padded_with(t, window, x, lowest);
  if (!goes_by_taps) return {pooled(t, window, "MaxPool", padded, "VALID")};

  const Outputs values = pixels_by_tap(t, window, padded);
  const Outputs numbers = t.wants_output(1)
                              ? pixels_by_tap(t, window, padded_with(t, window, element_numbers(t, x, by_columns), -1))
                              : Outputs();
  Outputs best{values[0], numbers.empty() ? Output() : numbers[0]};
  for (size_t tap = 1; tap < values.size(); ++tap) {
    if (best[1]) {
      const Output is_better = t.op("LogicalOr", {t.op("Greater", {values[tap], best[0]}), t.op("Less", {best[1], 0})});
      best[1] = t.op("SelectV2", {is_better, numbers[tap], best[1]});
    }
    best[0] = t.op("Maximum", {best[0], values[tap]});
  }
  return best;
}

/// Returns the mean of each window, with its padding counted as zeros.
Output mean_with_padding(const Emitter& e, const SlidingWindow& window, Output padded) {
  if (!window.is_dilated()) return pooled(e, window, "AvgPool", padded, "VALID");
  return e.op("RealDiv", {e.op("AddN", {pixels_by_tap(e, window, padded)}), Shape(window.sizes).size()});
}

Output average_pool(Translation& t) {
  const Output x = t.input();
  const Pool pool(t);
  const bool counts_padding = t.flag("count_include_pad");
  if (!pool.has_known_padding && counts_padding) Pool::refuse_unknown_size();
  if (!pool.has_known_padding) return pooled(t, pool.window, "AvgPool", x, "SAME");
  const Output mean = mean_with_padding(t, pool.window, padded_with(t, pool.window, x, 0));

  SlidingWindow uncounted = pool.window;
  for (size_t axis = 0; counts_padding && axis < uncounted.axes(); ++axis) {
    uncounted.before[axis] = 0;
    uncounted.after[axis] -= pool.declared.after[axis];
  }
  if (!uncounted.is_padded()) return mean;
  // Pooling a tensor of ones gives the fraction of each window that counts towards the average.
  const Output share = t.folded([&] {
    Output ones = t.op("Fill", {t.folded([&] { return t.join({t.vector({1, 1}), t.sizes_between(x, 2, 5)}); }),
                                t.constant(1, x.dtype())});
    if (counts_padding) ones = padded_with(t, pool.declared, ones, 1);
    return mean_with_padding(t, pool.window, padded_with(t, uncounted, ones, 0));
  });
  return t.op("RealDiv", {mean, share});
}

double norm_order(Translation& t) {
  const double order = t.opset() < 2 ? t.real("p", 2) : static_cast<double>(t.integer("p", 2));
  require(order > 0, "its attribute 'p' must be positive");
  return order;
}

Output lp_pool(Translation& t) {
  const Pool pool(t);
  if (!pool.has_known_padding) Pool::refuse_unknown_size();
  const double order = norm_order(t);
  const Output powers = t.op("Pow", {t.op("Abs", {t.input()}), order});
  const Output mean = mean_with_padding(t, pool.window, padded_with(t, pool.window, powers, 0));
  return t.op("Pow", {t.op("Mul", {mean, Shape(pool.window.sizes).size()}), 1 / order});
}

Output global_pool(Translation& t) {
  const Output pixels = t.folded([&] { return t.op("Range", {2, t.op("Rank", {t.input()}), 1}); });
  if (t.variant() != "Lp") return t.reduce(t.variant(), t.input(), pixels, /*keeps_axes=*/true);
  const double order = norm_order(t);
  return t.op(
      "Pow", {t.reduce("Sum", t.op("Pow", {t.op("Abs", {t.input()}), order}), pixels, /*keeps_axes=*/true), 1 / order});
}

}  // namespace

OpTable pooling_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"AveragePool", average_pool},
      {"LpPool", lp_pool},
      {"MaxPool", max_pool},
      {"GlobalAveragePool", global_pool, "Mean"},
      {"GlobalLpPool", global_pool, "Lp"},
      {"GlobalMaxPool", global_pool, "Max"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
