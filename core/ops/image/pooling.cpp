#include "core/kernels/pooling.h"

#include <limits>

#include "core/kernels/scatter.h"
#include "core/ops/array/array.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/image/image.h"
#include "core/ops/image/window_attrs.h"

namespace gradscope::ops {
namespace {

bool pads_explicitly(const Node& node) { return node.attr<std::string>("padding") == "EXPLICIT"; }

Shape pooled_shape(const ShapeContext& c, const Shape& input) {
  const WindowAttrs window_attrs(c.node());
  const Shape pooled =
      window_attrs.output_shape(input, window_attrs.spatial_attr("ksize"), window_attrs.channels(input));
  if (pads_explicitly(c.node())) {
    const auto& paddings = c.attr<Dims>("explicit_paddings");
    const auto& ksize = c.attr<Dims>("ksize");
    for (size_t i = 0; i < paddings.size(); ++i) {
      require(paddings[i] < ksize[i / 2], "explicit_paddings ", paddings, " must be smaller than ksize ", ksize,
              ", or a window would hold only padding");
    }
    require(input.size() != 0 || pooled.size() <= 0, "input", input, " is empty, so windows would hold only padding");
  }
  return pooled;
}

Shape pool_input(const ShapeContext& c) { return c.with_rank(0, WindowAttrs(c.node()).rank()); }

void pool_shape(ShapeContext& c) { c.set_shape(pooled_shape(c, pool_input(c))); }

void max_pool_grad_shape(ShapeContext& c) {
  const Shape pooled = pooled_shape(c, pool_input(c));
  require_forward_shape(c, 1, pooled);
  require_forward_shape(c, 2, pooled);
  c.set_shape(pool_input(c));
}

void max_pool_grad_grad_shape(ShapeContext& c) {
  const Shape pooled = pooled_shape(c, pool_input(c));
  require_forward_shape(c, 1, pooled);
  require_forward_shape(c, 2, pool_input(c));
  c.set_shape(pooled);
}

void avg_pool_grad_shape(ShapeContext& c) {
  const Shape input = sizes_of_rank(c, 0, WindowAttrs(c.node()).rank());
  require_forward_shape(c, 1, pooled_shape(c, input));
  c.set_shape(input);
}

kernels::Window pool_window(const WindowAttrs& window_attrs, const Tensor& images) {
  return window_attrs.window(images.shape(), window_attrs.spatial_attr("ksize"));
}

void run_pool(KernelContext& k, void (*pool)(const kernels::Window&, const Tensor&, Tensor&)) {
  if (k.output().size() == 0) return;
  const WindowAttrs window_attrs(k.node());
  Tensor pooled = window_attrs.workspace_for(k.output());
  pool(pool_window(window_attrs, k.input(0)), window_attrs.channels_last(k.input(0)), pooled);
  window_attrs.write_output(pooled, k.output());
}

void avg_pool_grad_kernel(KernelContext& k) {
  if (k.output().size() == 0) return;
  const WindowAttrs window_attrs(k.node());
  Tensor images = window_attrs.workspace_for(k.output());
  fill_zeros(images);
  kernels::spread_averages(pool_window(window_attrs, k.output()), window_attrs.channels_last(k.input(1)), images);
  window_attrs.write_output(images, k.output());
}

enum class Toward : uint8_t { images, pooled };

/// Gathers `grad` from each window's maximum into the pooled shape, or scatters it back to those maxima in the images.
void route_through_maxima(KernelContext& k, Toward toward) {
  if (k.output().size() == 0) return;
  const WindowAttrs window_attrs(k.node());
  const Tensor grad = window_attrs.channels_last(k.input(2));
  Tensor result = window_attrs.workspace_for(k.output());

  Tensor positions(DType::int32, toward == Toward::pooled ? result.shape() : grad.shape());
  kernels::locate_maxima(pool_window(window_attrs, k.input(0)), window_attrs.channels_last(k.input(0)), positions);
  kernels::Rows maxima;
  maxima.locate(positions, positions.size(), 1, {k.input(0).size()}, kernels::BadIndices::refuse);

  if (toward == Toward::pooled) {
    kernels::gather(maxima, grad, result);
  } else {
    fill_zeros(result);
    kernels::scatter(kernels::Combine::add, maxima, grad, result);
  }
  window_attrs.write_output(result, k.output());
}

bool pools_volumes(const Backward& b) { return WindowAttrs(b.node()).rank() == 5; }

Output to_maxima(const Backward& b, Output pooled) {
  const auto grad = pools_volumes(b) ? max_pool3d_grad : max_pool_grad;
  return grad(b.scope, b.input(0), pooled, b.dy(), copy_window_attrs(b.node()));
}

Input max_pool_padding_value(DType dtype) {
  return kFloats.contains(dtype) ? -std::numeric_limits<double>::infinity() : lowest_of(dtype);
}

Output from_maxima(const Backward& b) {
  Attrs attrs = copy_window_attrs(b.node());
  Output images = b.input(0);
  Output dy = b.dy();
  // MaxPoolGradGrad has no explicit padding, so it is given tensors that are padded already.
  if (pads_explicitly(b.node())) {
    const Input paddings = Tensor::of<int64_t>({4, 2}, b.attr<Dims>("explicit_paddings"));
    images = pad_v2(b.scope, images, paddings, max_pool_padding_value(images.dtype()));
    dy = pad(b.scope, dy, paddings);
    attrs.erase("explicit_paddings");
    attrs.set("padding", std::string("VALID"));
  }
  return (pools_volumes(b) ? max_pool3d_grad_grad : max_pool_grad_grad)(b.scope, images, b.input(1), dy, attrs);
}

// A small change to the images leaves their maxima where they are.
Output locally_constant(const Backward&) { return {}; }

Output avg_pool_gradient(const Backward& b) {
  const auto grad = pools_volumes(b) ? avg_pool3d_grad : avg_pool_grad;
  return grad(b.scope, shape_of(b.scope, b.input()), b.dy(), copy_window_attrs(b.node()));
}

Output avg_pool_grad_gradient(const Backward& b) {
  return (pools_volumes(b) ? avg_pool3d : avg_pool)(b.scope, b.dy(), copy_window_attrs(b.node()));
}

OpDefiner define_pool(Registry& registry, std::string_view name, std::string_view doc, std::string_view inputs,
                      Space space, Paddings paddings = Paddings::automatic) {
  const OpDefiner op = registry.define(name, doc).signature(inputs, "output: T").attr("ksize", AttrKind::integers);
  return declare_window_attrs(op, space, paddings).types(kFloats).never_fails().layout({.tensors = 0b111});
}

void define_max_pool(Registry& registry, std::string_view name, Space space) {
  const bool is_plane = space == Space::plane;
  const Paddings paddings = is_plane ? Paddings::also_explicit : Paddings::automatic;
  const DTypeSet dtypes = is_plane ? kNumbers : kFloats;
  const char* grad_inputs = "orig_input: T, orig_output: T, grad: T";

  define_pool(registry, name, "The largest element of each window, channel by channel.", "input: T", space, paddings)
      .type("T", dtypes, is_plane ? DType::float32 : DType::unknown)
      .shape(pool_shape)
      .kernel([](KernelContext& k) { run_pool(k, kernels::max_pool); })
      .gradient([](const Backward& b) { return to_maxima(b, b.output()); });

  const OpDefiner grad =
      define_pool(registry, cat(name, "Grad"), cat("The gradient of ", name, ": it goes to a window's first maximum."),
                  is_plane ? grad_inputs : "orig_input: TInput, orig_output: TInput, grad: T", space, paddings)
          .type("T", dtypes, DType::float32)
          .shape(max_pool_grad_shape)
          .kernel([](KernelContext& k) { route_through_maxima(k, Toward::images); })
          .gradient(locally_constant, locally_constant, from_maxima);
  if (!is_plane) grad.type("TInput", dtypes, DType::float32);

  define_pool(registry, cat(name, "GradGrad"), "Picks from `grad` where each window of `orig_input` has its maximum.",
              grad_inputs, space)
      .types(dtypes)
      .shape(max_pool_grad_grad_shape)
      .kernel([](KernelContext& k) { route_through_maxima(k, Toward::pooled); })
      .gradient(locally_constant, locally_constant, [](const Backward& b) { return to_maxima(b, b.input(1)); });
}

void define_avg_pool(Registry& registry, std::string_view name, Space space) {
  define_pool(registry, name, "The mean of each window, channel by channel, not counting padding.",
              space == Space::plane ? "value: T" : "input: T", space)
      .shape(pool_shape)
      .kernel([](KernelContext& k) { run_pool(k, kernels::average_pool); })
      .gradient(avg_pool_gradient);

  define_pool(registry, cat(name, "Grad"), cat("The gradient of ", name, ": a window's elements share it equally."),
              "orig_input_shape: int32, grad: T", space)
      .shape(avg_pool_grad_shape)
      .kernel(avg_pool_grad_kernel)
      .layout({.tensors = 0b10})
      .gradient(nullptr, avg_pool_grad_gradient);
}

}  // namespace

void define_pooling_ops(Registry& registry) {
  define_max_pool(registry, "MaxPool", Space::plane);
  define_max_pool(registry, "MaxPool3D", Space::volume);
  define_avg_pool(registry, "AvgPool", Space::plane);
  define_avg_pool(registry, "AvgPool3D", Space::volume);
}

}  // namespace gradscope::ops
