#include "core/ops/image/window_attrs.h"

#include "core/kernels/copy.h"

namespace gradscope::ops {
namespace {

/// This limit keeps every product of two window settings within 64 bits.
constexpr int64_t kLargestSetting = INT32_MAX;

/// Sets `axis.output` for VALID or explicit padding, with `axis.padding` pixels before the image and `after` behind it.
void apply_explicit_padding(kernels::WindowAxis& axis, int64_t after) {
  if (axis.input == kUnknown || axis.taps == kUnknown) return;
  const int64_t span = ((axis.taps - 1) * axis.dilation) + 1;
  const int64_t room = add_sizes(axis.input, axis.padding + after);
  require(span <= room, "the window spans ", span, " pixels along an axis where the input, with any padding, has ",
          room, "; use a smaller window or SAME padding, and check data_format");
  axis.output = ((room - span) / axis.stride) + 1;
}

/// Sets `axis.output` and `axis.padding` for SAME padding. If the total padding is odd, the extra pixel goes at the
/// end.
void apply_same_padding(kernels::WindowAxis& axis) {
  if (axis.input == kUnknown) return;
  axis.output = axis.input == 0 ? 0 : ((axis.input - 1) / axis.stride) + 1;
  const int64_t last_start = (axis.output - 1) * axis.stride;
  axis.padding = std::max<int64_t>(last_start - axis.input + ((axis.taps - 1) * axis.dilation) + 1, 0) / 2;
}

/// Swaps the last two axes of `from`, taken as `[batch, rows, columns]`.
void transpose_each(const Tensor& from, int64_t rows, Tensor& to) {
  if (from.size() == 0) return;
  const int64_t batch = from.dim(0);
  const int64_t columns = from.size() / batch / rows;
  Tensor transposed = to.reshaped({batch, columns, rows});
  kernels::copy_from(from, {.strides = {rows * columns, 1, columns}}, transposed);
}

}  // namespace

OpDefiner declare_window_attrs(OpDefiner op, Space space, Paddings paddings) {
  const bool is_explicit = paddings == Paddings::also_explicit;
  op.attr("strides", AttrKind::integers).choice("padding", is_explicit ? "SAME|VALID|EXPLICIT" : "SAME|VALID");
  if (is_explicit) op.attr("explicit_paddings", Dims{});
  return space == Space::plane ? op.choice("data_format", "NHWC|NCHW", "NHWC")
                               : op.choice("data_format", "NDHWC|NCDHW", "NDHWC");
}

Attrs copy_window_attrs(const Node& node) {
  Attrs attrs;
  for (const char* name : {"ksize", "strides", "dilations", "padding", "data_format"}) {
    if (const Attr* given = node.attrs.find(name); given && node.def->find_attr(name)) attrs.set(name, *given);
  }
  if (node.attr<std::string>("padding") == "EXPLICIT") {
    attrs.set("explicit_paddings", node.attr<Dims>("explicit_paddings"));
  }
  return attrs;
}

WindowAttrs::WindowAttrs(const Node& node)
    : node_(node),
      rank_(std::ssize(node.attr<std::string>("data_format"))),
      channels_first_(node.attr<std::string>("data_format").starts_with("NC")) {}

Shape WindowAttrs::images(int64_t batch, const Shape& spatial, int64_t channels) const {
  Dims dims = spatial.dims();
  dims.insert(dims.begin(), batch);
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(channel_axis()), channels);
  return dims;
}

Dims WindowAttrs::spatial_attr(std::string_view name) const { return spatial_entries(name, 1, 1); }

Dims WindowAttrs::spatial_entries(std::string_view name, int64_t per_axis, int64_t neutral) const {
  const auto& entries = node_.attr<Dims>(name);
  const auto& format = node_.attr<std::string>("data_format");
  require(std::ssize(entries) == rank_ * per_axis, name, " ", entries, " must have ", rank_ * per_axis, " entries, ",
          per_axis, " for each axis of ", format);
  Dims spatial;
  for (int64_t i = 0; const int64_t entry : entries) {
    require(entry >= neutral && entry <= kLargestSetting, name, " ", entries, " must all lie between ", neutral,
            " and ", kLargestSetting);
    const int64_t axis = i++ / per_axis;
    if (axis != 0 && axis != channel_axis()) {
      spatial.push_back(entry);
    } else if (entry != neutral) {
      fail(Code::unimplemented, name, " ", entries, " must be ", neutral, " for the N and C of ", format,
           "; windows slide along the other axes only");
    }
  }
  return spatial;
}

kernels::Window WindowAttrs::window(const Shape& input, const Shape& taps) const {
  const auto count = static_cast<size_t>(rank_ - 2);
  const auto& padding = node_.attr<std::string>("padding");
  const Dims strides = spatial_attr("strides");
  const Dims dilations = node_.def->find_attr("dilations") ? spatial_attr("dilations") : Dims(count, 1);
  Dims paddings(2 * count, 0);
  if (padding == "EXPLICIT") {
    paddings = spatial_entries("explicit_paddings", 2, 0);
  } else if (node_.def->find_attr("explicit_paddings")) {
    require(node_.attr<Dims>("explicit_paddings").empty(), "explicit_paddings needs padding EXPLICIT, not ", padding);
  }

  kernels::Window window;
  for (size_t i = 0; i < count; ++i) {
    kernels::WindowAxis& axis = window[window.size() - count + i];
    axis = {.input = input[first_spatial_axis() + static_cast<int64_t>(i)],
            .output = kUnknown,
            .taps = taps.dims()[i],
            .dilation = dilations[i],
            .stride = strides[i],
            .padding = paddings[2 * i]};
    require(axis.taps != 0 && axis.taps <= kLargestSetting, "the window's sizes ", taps, " must lie between 1 and ",
            kLargestSetting);
    if (padding == "SAME") {
      apply_same_padding(axis);
    } else {
      apply_explicit_padding(axis, paddings[(2 * i) + 1]);
    }
  }
  return window;
}

Shape WindowAttrs::output_shape(const Shape& input, const Shape& taps, int64_t channels) const {
  const auto [depth, height, width] = window(input, taps);
  return images(input[0], Shape{depth.output, height.output, width.output}.slice(3 - taps.rank()), channels);
}

Tensor WindowAttrs::channels_last(const Tensor& images) const {
  Tensor moved = workspace_for(images);
  if (channels_first_) transpose_each(images, images.dim(1), moved);
  return moved;
}

Tensor WindowAttrs::workspace_for(const Tensor& output) const {
  if (!channels_first_) return output;
  Dims dims = output.shape().dims();
  dims.push_back(dims[1]);
  dims.erase(dims.begin() + 1);
  return {output.dtype(), dims};
}

void WindowAttrs::write_output(const Tensor& workspace, Tensor& output) const {
  if (channels_first_ && output.size() > 0) transpose_each(workspace, output.shape().slice(2).size(), output);
}

void require_forward_shape(const ShapeContext& c, size_t input, const Shape& forward) {
  require(c.shape(input).compatible_with(forward), c.input_name(input), " has shape ", c.shape(input),
          ", but must have the forward pass's, ", forward);
}

Shape sizes_of_rank(ShapeContext& c, size_t input, int64_t rank) {
  const Shape sizes = c.sizes(input);
  require(!sizes.has_rank() || sizes.rank() == rank, c.input_name(input), " must hold ", rank, " sizes, not ",
          sizes.rank());
  return sizes.has_rank() ? sizes : Shape::of_rank(rank);
}

}  // namespace gradscope::ops
