// This file exports convolutions, pools and resizing. ONNX puts the channels before the spatial axes, in both images
// and filters.
#include <array>

#include "core/export/onnx/ops/families.h"
#include "core/ops/image/window_attrs.h"

namespace gradscope::onnx_export {
namespace {

/// Sets the permutations that the helpers `first` and `restored` use, and returns the rank of the images.
int64_t set_layout(NodeExport& t) {
  const bool has_format = t.node().find_attr("data_format") != nullptr;
  const int64_t rank = has_format ? std::ssize(t.text("data_format")) : 4;
  const int64_t channels = has_format && t.text("data_format").starts_with("NC") ? 1 : rank - 1;
  t.set("to_first", moving_axis(rank, channels, 1));
  t.set("from_first", moving_axis(rank, 1, channels));
  return rank;
}

/// Stores the strides, dilations and padding of a sliding window as settings for a pattern.
struct SlidingSettings {
  SlidingSettings(NodeExport& t, const Shape& images, const Shape& taps) : rank(set_layout(t)) {
    require(taps.is_known(), "the size of its window must be known before the run");
    const kernels::Window window = ops::WindowAttrs(t.node()).window(images, taps);
    const std::string& padding = t.text("padding");
    const int64_t first_axis = t.text("data_format").starts_with("NC") ? 2 : 1;
    for (int64_t i = 0; i < rank - 2; ++i) {
      const kernels::WindowAxis& axis = window[static_cast<size_t>(5 - rank + i)];
      const int64_t span = ((axis.taps - 1) * axis.dilation) + 1;
      const bool is_known = axis.input != kUnknown;
      // The overhang is how far the last window reaches past the image. It is negative if pixels are left over.
      const int64_t overhang = ((axis.output - 1) * axis.stride) + span - axis.padding - axis.input;
      const int64_t before = padding == "SAME" && !is_known ? (span - 1) / 2 : axis.padding;
      int64_t after = 0;
      if (padding == "SAME") after = is_known ? std::max<int64_t>(overhang, 0) : span / 2;
      if (padding == "EXPLICIT")
        after = t.node().attr<Dims>("explicit_paddings")[static_cast<size_t>((2 * (first_axis + i)) + 1)];
      t.append("before", before);
      t.append("after", after);
      t.append("steps", axis.stride);
      t.append("gaps", axis.dilation);
      t.append("cropped", is_known ? std::max<int64_t>(overhang, 0) : after);
      t.append("extra", is_known ? std::max<int64_t>(-overhang, 0) : 0);
      t.append("flipped_before", span - 1 - before);
      t.append("flipped_after", span - 1 - after);
      can_flip = can_flip && axis.stride == 1 && before < span && after < span;
      depends_on_size = depends_on_size || (!is_known && axis.stride > 1);
    }
    is_padding_unknown = depends_on_size && padding == "SAME";
    t.set("taps", taps.dims());
    t.set("spatial", count_up(2, rank));
    t.set("ones", ones(rank - 2));
    t.set("group", 1);
  }

  /// Returns the stride and padding attributes for a Conv or a pool.
  const char* forward() const {
    return is_padding_unknown ? "strides=@steps, auto_pad=SAME_UPPER" : "strides=@steps, pads=[@before, @after]";
  }

  /// Returns the transposed convolution of the variable `dy` with the filter `w`. Its spatial sizes are `sizes`.
  std::string transposed_convolution() const {
    if (!depends_on_size)
      return "ConvTranspose<strides=@steps, dilations=@gaps, group=@group, pads=[@before, @cropped], "
             "output_padding=@extra>(dy, w)";
    return cat("cut(ConvTranspose<strides=@steps, dilations=@gaps, group=@group>(dy, w), ",
               is_padding_unknown ? "Div(overhang(dy, sizes), #2)" : "@before", ", sizes)");
  }

  int64_t rank;
  bool can_flip = true;
  bool depends_on_size = false;
  bool is_padding_unknown = false;
};

/// Holds the settings that a convolution and its two gradients share. `filter()` gives the statement that converts the
/// filter `$1` to ONNX's layout, as `w`.
struct ConvolutionSettings : SlidingSettings {
  ConvolutionSettings(NodeExport& t, const Shape& images, const Shape& filter)
      : SlidingSettings(t, images, filter.slice(0, std::ssize(t.text("data_format")) - 2)),
        is_depthwise(t.node().op.starts_with("Depthwise")) {
    const int64_t channels = is_depthwise ? filter[-2] : ops::WindowAttrs(t.node()).channels(images);
    require(channels > 0 && filter[-2] > 0, "its number of channels must be known before the run");
    groups = is_depthwise ? channels : channels / filter[-2];
    t.set("group", groups);
    Dims order = count_up(-2, rank - 2);
    order[0] = rank - 1;
    order[1] = rank - 2;
    t.set("filter_order", order);
  }

  const char* filter() const {
    return is_depthwise ? "w = Transpose<perm=@filter_order>(Reshape($1, [@taps, 1, -1]));"
                        : "w = Transpose<perm=@filter_order>($1);";
  }

  bool is_depthwise;
  int64_t groups = 1;
};

std::string convolve(NodeExport& t) {
  const ConvolutionSettings window(t, t.shape(0), t.shape(1));
  return cat(window.filter(), "restored(Conv<", window.forward(), ", dilations=@gaps, group=@group>(first($0), w))");
}

/// Without strides, the input gradient is a Conv with the flipped filter, which runs faster than a ConvTranspose.
std::string convolution_input_gradient(NodeExport& t) {
  const ConvolutionSettings window(t, t.node().output().shape(), t.shape(1));
  const std::string statements =
      cat(window.filter(), "dy = first($2); sizes = Slice(Gather(i64($0), @to_first), [2], [5]);");
  if (!window.can_flip) return cat(statements, "restored(", window.transposed_convolution(), ")");
  t.set("swap", moving_axis(window.rank + 1, 2, 1));
  return statements +
         "back = Neg(@ones); w = Slice(w, back, Mul(back, @far), @spatial, back); each = Shape<start=1>(w);"
         "w = Transpose<perm=@swap>(Reshape(w, join([@group, -1], each))); w = Reshape(w, join([-1], "
         "Shape<start=2>(w)));"
         "restored(Conv<pads=[@flipped_before, @flipped_after], dilations=@gaps, group=@group>(dy, w))";
}

/// The filter gradient is a convolution of the images with `dy`, in which the batch takes the place of the channels.
std::string convolution_filter_gradient(NodeExport& t) {
  if (t.shape(0).size() == 0 || t.shape(2).size() == 0) return "Expand(0, i64($1))";
  const ConvolutionSettings window(t, t.shape(0), t.node().output().shape());
  Dims swap = count_up(0, window.rank + 1);
  std::swap(swap[0], swap[2]);
  t.set("swap", swap);
  t.set("flip", moving_axis(window.rank, 1, 0));
  return cat(
      "x = first($0); dy = first($2); sizes = Shape<start=2>(x);",
      window.is_padding_unknown ? "all = overhang(dy, sizes); half = Div(all, #2); x = Pad(x, join(half, Sub(all, "
                                  "half)), _, @spatial); sizes = Shape<start=2>(x);"
                                : "",
      "x = Transpose<perm=@swap>(Reshape(x, join([0, @group, -1], sizes))); x = Reshape(x, join([0, -1], sizes));"
      "w = Conv<strides=@gaps, dilations=@steps, group=@group",
      window.is_padding_unknown ? "" : ", pads=[@before, @after]",
      ">(x, Transpose<perm=@flip>(dy)); Reshape(Transpose<perm=[@spatial, 0, 1]>(Slice(w, Mul(@taps, #0), @taps, "
      "@spatial)), i64($1))");
}

SlidingSettings pool_settings(NodeExport& t, const Shape& images) {
  return {t, images, ops::WindowAttrs(t.node()).spatial_attr("ksize")};
}

std::string pool(NodeExport& t) {
  require(t.is_float(), "it pools integers");
  return cat("restored(", t.node().op.starts_with("Max") ? "MaxPool" : "AveragePool", "<kernel_shape=@taps, ",
             pool_settings(t, t.shape(0)).forward(), ">(first($0)))");
}

std::string maxima(NodeExport& t) {
  return cat("x = first($0); y, at = MaxPool<kernel_shape=@taps, ", pool_settings(t, t.shape(0)).forward(), ">(x);");
}

std::string max_pool_gradient(NodeExport& t) { return maxima(t) + "restored(add_at(Shape(x), at, first($2)))"; }

std::string max_pool_second_gradient(NodeExport& t) { return maxima(t) + "restored(Gather(flat(first($2)), at))"; }

/// Treats each channel of each image as an image of its own. Pooling a tensor of ones gives the fraction of each window
/// that is not padding.
std::string average_pool_gradient(NodeExport& t) {
  const SlidingSettings window = pool_settings(t, t.node().output().shape());
  return cat(
      "shape = Gather(i64($0), @to_first); sizes = Slice(shape, [2], [5]); dy = first($1);"
      "share = AveragePool<count_include_pad=1, kernel_shape=@taps, ",
      window.forward(),
      ">(Expand(1, join([1, 1], sizes)));"
      "dy = Reshape(Div(dy, Mul(share, own(count(@taps)))), join([-1, 1], Shape<start=2>(dy))); w = Expand(1, [1, 1, "
      "@taps]);"
      "restored(reshape(",
      window.transposed_convolution(), ", shape))");
}

std::string set_resizing(NodeExport& t) {
  set_layout(t);
  const bool is_plain = !t.flag("align_corners") && !t.flag("half_pixel_centers");
  t.set("mode", t.node().op.starts_with("ResizeBilinear") ? "linear" : "nearest");
  t.set("coordinates", t.flag("align_corners") ? "align_corners" : "half_pixel");
  if (is_plain) t.set("coordinates", "asymmetric");
  t.set("rounding", is_plain ? "floor" : "round_prefer_ceil");
  return "";
}

std::string move_depth(NodeExport& t) {
  set_layout(t);
  return cat("restored(", t.node().op, "<blocksize=@block_size>(first($0)))");
}

}  // namespace

ExportTable image_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"AvgPool AvgPool3D MaxPool MaxPool3D", nullptr, pool},
      {"AvgPoolGrad AvgPool3DGrad", nullptr, average_pool_gradient},
      {"Conv2D Conv3D DepthwiseConv2dNative", nullptr, convolve},
      {"Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter", nullptr,
       convolution_filter_gradient},
      {"Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput", nullptr,
       convolution_input_gradient},
      {"DepthToSpace SpaceToDepth", nullptr, move_depth},
      {"MaxPoolGrad MaxPool3DGrad", nullptr, max_pool_gradient},
      {"MaxPoolGradGrad MaxPool3DGradGrad", nullptr, max_pool_second_gradient},
      {"ResizeBilinear ResizeNearestNeighbor", "restored(resize(first(own($0)), i64($1)))", set_resizing},
      {"ResizeBilinearGrad", "unresize(own($0), Shape<start=1, end=3>($1))", set_resizing},
      {"ResizeNearestNeighborGrad", "unresize($0, i64($1))", set_resizing},
      {"first", "Transpose<perm=@to_first>($0)"},
      {"restored", "Transpose<perm=@from_first>($0)"},
      // Gives how far the windows that produce $0 reach past images of the sizes $1, summed over both sides.
      {"overhang",
       "Max(Sub(Add(Add(Mul(Sub(Shape<start=2>($0), #1), @steps), Mul(Sub(@taps, #1), @gaps)), #1), $1), #0)"},
      // Gives the part of the images $0 that starts at $1 and has the sizes $2, with zeros past their end.
      {"cut", "Slice(Pad($0, join(Mul(@steps, #0), @steps), _, @spatial), $1, Add($1, $2), @spatial)"},
      {"resize",
       "Resize<mode=@mode, coordinate_transformation_mode=@coordinates, nearest_mode=@rounding>($0, _, _, "
       "Reshape(join(Shape<end=2>($0), $1), [4]))"},
      // Resizing an identity matrix of size $0 gives the matrix that resizes an axis to $1.
      {"resizer", "i = iota($0); Squeeze(resize(Unsqueeze(own(Equal(column(i), i)), [0, 1]), join($1, $0)), [0, 1])"},
      {"unresize",
       "rows = resizer(Slice($1, [0], [1]), Shape<start=1, end=2>($0)); columns = resizer(Slice($1, [1], [2]), "
       "Shape<start=2, end=3>($0));"
       "restored(MatMul(MatMul(Transpose<perm=[1, 0]>(rows), first($0)), columns))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
