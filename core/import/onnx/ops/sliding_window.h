#pragma once

#include "core/import/onnx/translation.h"

namespace gradscope::onnx {

/// Reads an attribute that must be as long as `fallback`, unless `fallback` is empty. No entry may be below `least`.
Dims window_setting(Translation& t, const char* name, const Dims& fallback, int64_t least);

/// Holds the attributes that convolutions and pools share. Images have one to three spatial axes after their channels.
struct SlidingWindow {
  /// `filter_sizes` are the window's sizes if the node does not give them.
  SlidingWindow(Translation& t, const Dims& filter_sizes = {});

  size_t axes() const { return sizes.size(); }
  /// Returns how many pixels the dilated window covers along an axis.
  int64_t span(size_t axis) const { return ((sizes[axis] - 1) * dilations[axis]) + 1; }
  bool is_padded() const;
  bool is_dilated() const;
  bool pads_automatically() const { return auto_pad.starts_with("SAME"); }

  /// Divides padding between the two ends of an axis as `auto_pad` says.
  void share_padding(size_t axis, int64_t total);
  /// Computes the automatic padding for these images. Returns false if that needs a size which is not known.
  bool settle_padding(const Shape& images);

  /// Returns the padding in the form that Pad takes.
  Output margins(const Emitter& e) const;
  /// Returns the attributes of the matching TensorFlow op. A 1-D input counts as an image of one row.
  Attrs attrs(std::string_view padding, bool is_pool) const;
  /// These two functions add and remove the height axis of size 1 that a 1-D input needs. Other inputs are unchanged.
  Output with_row(const Emitter& e, Output images) const;
  Output without_row(const Emitter& e, Output images) const;

  Dims sizes;
  Dims strides;
  Dims dilations;
  Dims before;
  Dims after;
  std::string auto_pad;
};

}  // namespace gradscope::onnx
