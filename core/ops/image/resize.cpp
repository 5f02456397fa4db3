#include "core/kernels/resize.h"

#include "core/kernels/scatter.h"
#include "core/ops/array/array.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/image/image.h"
#include "core/ops/image/window_attrs.h"

namespace gradscope::ops {
namespace {

kernels::Alignment alignment_of(const Node& node) {
  if (node.attr<bool>("align_corners")) return kernels::Alignment::corner_pixels;
  return node.attr<bool>("half_pixel_centers") ? kernels::Alignment::edges : kernels::Alignment::first_pixel;
}

Shape resized_shape(const ShapeContext& c, const Shape& size) {
  require(!c.attr<bool>("align_corners") || !c.attr<bool>("half_pixel_centers"),
          "align_corners and half_pixel_centers cannot both be true; choose one");
  const Shape images = c.with_rank(0, 4);
  require(images[1] != 0 && images[2] != 0 && size[0] != 0 && size[1] != 0, "cannot resize ", c.input_name(0), images,
          " to ", size, "; every height and width must be at least 1");
  return {images[0], size[0], size[1], images[3]};
}

void resize_shape(ShapeContext& c) { c.set_shape(resized_shape(c, sizes_of_rank(c, 1, 2))); }

void resize_bilinear_grad_shape(ShapeContext& c) {
  const Shape original = c.with_rank(1, 4);
  const Shape resized_back = resized_shape(c, original.slice(1, 3));
  require(original.compatible_with(resized_back), "grads", c.shape(0), " and original_image", original,
          " must have the same batch size and channels");
  c.set_shape(merge(original, resized_back));
}

void resize_bilinear_kernel(KernelContext& k) {
  if (k.output().size() > 0) kernels::resize_bilinear(alignment_of(k.node()), k.input(0), k.output());
}

void resize_bilinear_grad_kernel(KernelContext& k) {
  if (k.output().size() == 0) return;
  fill_zeros(k.output());
  kernels::spread_bilinear(alignment_of(k.node()), k.input(0), k.output());
}

kernels::Rows nearest_rows(const Node& node, const Tensor& original, const Tensor& resized) {
  const Tensor pixels = kernels::nearest_pixels(alignment_of(node), original.shape(), resized.shape());
  const int64_t channels = original.dim(3);
  kernels::Rows rows;
  rows.locate(pixels, pixels.size(), 1, {original.size() / channels, channels}, kernels::BadIndices::refuse);
  return rows;
}

void resize_nearest_kernel(KernelContext& k) {
  if (k.output().size() > 0) kernels::gather(nearest_rows(k.node(), k.input(0), k.output()), k.input(0), k.output());
}

void resize_nearest_grad_kernel(KernelContext& k) {
  if (k.output().size() == 0) return;
  fill_zeros(k.output());
  kernels::scatter(kernels::Combine::add, nearest_rows(k.node(), k.output(), k.input(0)), k.input(0), k.output());
}

Attrs alignment_attrs(const Backward& b) { return b.node().copy_attrs({"align_corners", "half_pixel_centers"}); }

/// Resizes dy to the height and width of the first input.
Output resize_back(const Backward& b, Builder<2> resize) {
  const Shape& images = b.input().shape();
  if (images.rank() == 4 && images.slice(1, 3).is_known()) {
    return resize(b.scope, b.dy(), images.slice(1, 3).dims(), alignment_attrs(b));
  }
  const Output size = slice(b.scope, shape_of(b.scope, b.input()), Dims{1}, Dims{2});
  return resize(b.scope, b.dy(), size, alignment_attrs(b));
}

OpDefiner define_resize(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc).flag("align_corners").flag("half_pixel_centers").never_fails();
}

}  // namespace

void define_resize_ops(Registry& registry) {
  define_resize(registry, "ResizeBilinear", "Resizes images, blending the four pixels round each new one.")
      .signature("images: T, size: int32", "resized_images: float32")
      .types(kNumbers)
      .shape(resize_shape)
      .kernel(resize_bilinear_kernel)
      .gradient([](const Backward& b) { return resize_bilinear_grad(b.scope, b.dy(), b.input(), alignment_attrs(b)); })
      .no_gradient("it turns integers into floats",
                   [](const Node& node) { return kFloats.contains(node.inputs[0].dtype()); });

  define_resize(registry, "ResizeBilinearGrad", "The gradient of ResizeBilinear.")
      .signature("grads: float32, original_image: T", "output: T")
      .types(kFloats)
      .shape(resize_bilinear_grad_shape)
      .kernel(resize_bilinear_grad_kernel)
      .gradient([](const Backward& b) { return resize_back(b, resize_bilinear); });

  define_resize(registry, "ResizeNearestNeighbor", "Resizes images, copying the pixel nearest to each new one.")
      .signature("images: T, size: int32", "resized_images: T")
      .types(kNumbers)
      .shape(resize_shape)
      .kernel(resize_nearest_kernel)
      .gradient([](const Backward& b) { return resize_back(b, resize_nearest_neighbor_grad); });

  define_resize(registry, "ResizeNearestNeighborGrad", "The gradient of ResizeNearestNeighbor.")
      .signature("grads: T, size: int32", "output: T")
      .types(kNumbers)
      .shape(resize_shape)
      .kernel(resize_nearest_grad_kernel)
      .gradient([](const Backward& b) { return resize_back(b, resize_nearest_neighbor); });
}

}  // namespace gradscope::ops
