#pragma once

#include "core/kernels/window.h"
#include "core/ops/define.h"

// What convolutions and pools share: the attributes that say how a window slides over a batch of images.
namespace gradscope::ops {

enum class Space : uint8_t { plane, volume };
enum class Paddings : uint8_t { automatic, also_explicit };

/// Declares `strides`, `padding`, `data_format` and, if allowed, `explicit_paddings`.
OpDefiner declare_sliding(OpDefiner op, Space space, Paddings paddings);
/// The attributes that make another op of the family slide as this node does.
Attrs sliding_attrs(const Node& node);

/// Reads and checks those attributes. Shapes and tensors of images are in the node's `data_format` unless it says not.
class WindowAttrs {
 public:
  explicit WindowAttrs(const Node& node);

  /// Of a batch of images: 4 or 5.
  int64_t rank() const { return rank_; }
  int64_t channels(const Shape& images) const { return images[channel_axis()]; }
  Shape images(int64_t batch, const Shape& spatial, int64_t channels) const;
  /// The entries for the spatial axes, out of an attribute that has one for every axis.
  Dims spatial_attr(std::string_view name) const;

  /// `taps` has the window's size along each spatial axis. What follows from an unknown size is unknown.
  kernels::Window window(const Shape& input, const Shape& taps) const;
  Shape output_shape(const Shape& input, const Shape& taps, int64_t channels) const;

  /// The images with their channels last, as kernels want them. Shares the elements if they are so already.
  Tensor channels_last(const Tensor& images) const;
  /// Where a kernel is to write `output`, with channels last; `deliver` then brings the elements there.
  Tensor workspace_for(const Tensor& output) const;
  void deliver(const Tensor& workspace, Tensor& output) const;

 private:
  int64_t channel_axis() const { return channels_first_ ? 1 : rank_ - 1; }
  int64_t first_spatial_axis() const { return channels_first_ ? 2 : 1; }
  Dims spatial_entries(std::string_view name, int64_t per_axis, int64_t neutral) const;

  const Node& node_;
  int64_t rank_;
  bool channels_first_;
};

/// Refuses an input that cannot have the shape which the op's forward pass gives.
void require_forward_shape(const ShapeContext& c, size_t input, const Shape& forward);
/// The shape that an input spells out, refused unless it has this many sizes.
Shape sizes_of_rank(ShapeContext& c, size_t input, int64_t rank);

}  // namespace gradscope::ops
