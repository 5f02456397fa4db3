#pragma once

#include "core/kernels/window.h"
#include "core/ops/define.h"

// Convolutions and pooling ops share these attributes, which say how a window moves over a batch of images.
namespace gradscope::ops {

enum class Space : uint8_t { plane, volume };
enum class Paddings : uint8_t { automatic, also_explicit };

/// Declares `strides`, `padding`, `data_format` and, if allowed, `explicit_paddings`.
OpDefiner declare_window_attrs(OpDefiner op, Space space, Paddings paddings);
/// Copies the node's window attributes, so that a related op, such as its gradient, uses the same window.
Attrs copy_window_attrs(const Node& node);

/// Reads and checks a node's window attributes. Images are in the node's `data_format` unless a method says otherwise.
class WindowAttrs {
 public:
  explicit WindowAttrs(const Node& node);

  /// Returns the rank of a batch of images, which is 4, or 5 for volumes.
  int64_t rank() const { return rank_; }
  bool has_channels_first() const { return channels_first_; }
  int64_t channels(const Shape& images) const { return images[channel_axis()]; }
  Shape images(int64_t batch, const Shape& spatial, int64_t channels) const;
  /// The entries for the spatial axes, out of an attribute that has one for every axis.
  Dims spatial_attr(std::string_view name) const;

  /// Returns the window's geometry, where `taps` is its size along each spatial axis. Unknown sizes give unknown
  /// outputs.
  kernels::Window window(const Shape& input, const Shape& taps) const;
  Shape output_shape(const Shape& input, const Shape& taps, int64_t channels) const;

  /// Returns the images with their channels last, as kernels need them. It copies only if the channels come first.
  Tensor channels_last(const Tensor& images) const;
  /// Returns the channels-last tensor that a kernel should write. `write_output` then moves its elements to `output`.
  Tensor workspace_for(const Tensor& output) const;
  void write_output(const Tensor& workspace, Tensor& output) const;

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
/// Returns the shape whose sizes an input holds, and refuses it unless it has `rank` sizes.
Shape sizes_of_rank(ShapeContext& c, size_t input, int64_t rank);

}  // namespace gradscope::ops
