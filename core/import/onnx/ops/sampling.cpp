// This file translates the ops that read or write an image at computed positions.
#include <array>

#include "core/import/onnx/ops/families.h"
#include "core/import/onnx/ops/sliding_window.h"

namespace gradscope::onnx {
namespace {

/// Holds the pixels that make up each sample, and their weights. The last axis of both lists the pixels.
struct Neighbours {
  Output indices;
  Output weights;
};

/// Combines each element along the last axis of `a` with each of `b`. Both have three axes.
Output combine_pairs(const Emitter& e, std::string_view op, Output a, Output b) {
  return e.reshape_from(e.op(op, {e.op("ExpandDims", {a, 3}), e.op("ExpandDims", {b, 2})}), 2, {-1});
}

/// Finds the pixels to interpolate between along one axis of this many pixels. `place` runs from −1 to 1 across it.
Neighbours neighbours_along(Translation& t, Output place, Output pixels) {
  const bool is_aligned = t.flag("align_corners");
  const std::string mode = t.choice("mode", "linear|nearest|cubic|bilinear|bicubic");
  const std::string padding = t.choice("padding_mode", "zeros|border|reflection");
  const Output size = t.folded([&] { return t.cast(pixels, place.dtype()); });
  const Output last = t.folded([&] { return t.op("Sub", {size, 1}); });
  const Output extent = is_aligned ? last : size;
  const Output centre = t.op("Mul", {t.op("AddV2", {t.op("Mul", {place, extent}), last}), 0.5});

  const bool is_cubic = mode.ends_with("cubic");
  const Output offsets = t.constant(is_cubic ? Dims{-1, 0, 1, 2} : Dims{0, 1}, place.dtype());
  Output at = mode == "nearest" ? t.op("Rint", {centre}) : t.op("AddV2", {t.op("Floor", {centre}), offsets});
  Output weights = t.op("OnesLike", {at});
  if (mode != "nearest") {
    // The sign comes from the offset, so that a sample exactly on a pixel gets the slope towards the next pixel.
    const Output signs = t.constant(is_cubic ? Dims{1, 1, -1, -1} : Dims{1, -1}, place.dtype());
    const Output distance = t.op("Mul", {t.op("Sub", {centre, at}), signs});
    weights = is_cubic ? cubic_weights(t, distance, -0.75) : t.op("Sub", {weights, distance});
  }
  if (padding == "reflection") {
    const Output period = t.op("Maximum", {t.op("Mul", {extent, 2}), 1});
    at = t.op("FloorMod", {at, period});
    at = t.op("Minimum", {at, t.op("Sub", {t.op("Sub", {period, at}), is_aligned ? 0 : 1})});
  }
  const Output whole = t.cast(at, DType::int64);
  const Output inside = t.op("ClipByValue", {whole, 0, t.op("Sub", {pixels, 1})});
  if (padding == "zeros") weights = t.op("Mul", {weights, t.cast(t.op("Equal", {whole, inside}), place.dtype())});
  return {inside, weights};
}

Output grid_sample(Translation& t) {
  const Output images = t.input(0);
  const Output grid = t.input(1);
  const int64_t axes = rank_of(images) - 2;
  require(axes >= 1 && axes <= 3, "its images must have one to three axes after their channels");
  const Outputs places = t.ops("Split", {2, t.reshape_from(grid, 1, {-1, axes})}, {{"num_split", axes}});
  Neighbours all;
  for (int64_t axis = 0; axis < axes; ++axis) {
    // The grid gives x before y, the reverse of the order of the axes.
    const Output pixels = t.size_along(images, axis + 2);
    const Neighbours own = neighbours_along(t, places[axes - 1 - axis], pixels);
    all = axis == 0 ? own
                    : Neighbours{combine_pairs(t, "AddV2", t.op("Mul", {all.indices, pixels}), own.indices),
                                 combine_pairs(t, "Mul", all.weights, own.weights)};
  }
  const Output found = t.op("GatherV2", {t.reshape_from(images, 2, {-1}), all.indices, 2}, "batch_dims", 1);
  const Output weights = t.cast(t.op("ExpandDims", {all.weights, 1}), images.dtype());
  const Output sizes =
      t.folded([&] { return t.join({t.sizes_between(images, 0, 2), t.sizes_between(grid, 1, axes + 1)}); });
  return t.op("Reshape", {t.op("Sum", {t.op("Mul", {found, weights}), 3}), sizes});
}

Output affine_grid(Translation& t) {
  const Output theta = t.input(0);
  const int64_t axes = length_of(t.input(1), "size") - 2;
  require(axes == 2 || axes == 3, "its size must have 4 or 5 entries");
  const bool is_aligned = t.flag("align_corners");
  const Output sizes = t.folded([&] { return t.op("Slice", {t.input(1), Dims{2}, Dims{axes}}); });
  Outputs columns;
  for (int64_t axis = axes; axis-- > 0;) {
    const Output line = t.folded([&] {
      const Output count = t.op("GatherV2", {sizes, axis, 0});
      const Output last = t.op("Sub", {count, 1});
      const Output doubled = t.op("Sub", {t.op("Mul", {t.count_to(count), 2}), last});
      return t.op("DivNoNan", {t.cast(doubled, theta.dtype()), t.cast(is_aligned ? last : count, theta.dtype())});
    });
    columns.push_back(t.op("BroadcastTo", {t.along_axis(line, axis, axes), sizes}));
  }
  columns.push_back(t.op("OnesLike", {columns[0]}));
  const Output points = t.reshape_from(t.op("Pack", {columns}, "axis", -1), 0, {-1, axes + 1});
  const Output shape = t.folded([&] { return t.join({t.sizes_between(theta, 0, 1), sizes, t.vector({axes})}); });
  return t.op("Reshape", {t.op("BatchMatMulV2", {points, theta}, "adj_y", 1), shape});
}

/// Adds each column, a flattened block, into its place in the image. PyTorch calls this Fold.
Output col2im(Translation& t) {
  const int64_t axes = length_of(t.input(1), "image_shape");
  const Dims strides = window_setting(t, "strides", Dims(axes, 1), 1);
  const Dims dilations = window_setting(t, "dilations", Dims(axes, 1), 1);
  const Dims pads = window_setting(t, "pads", Dims(2 * axes, 0), 0);
  // For each element of each block, `numbers` holds the flat index of its pixel, or −1 if it lies in the padding.
  Output numbers = t.constant(Tensor::of<int64_t>({1, 1}, {0}), DType::int64);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const Output size = t.op("GatherV2", {t.input(1), axis, 0});
    const Output block = t.op("GatherV2", {t.input(2), axis, 0});
    const Output end = t.op(
        "Sub", {t.op("AddV2", {size, pads[axis + axes]}), t.op("Mul", {t.op("Sub", {block, 1}), dilations[axis]})});
    const Output own = t.op("AddV2", {t.along_axis(t.op("Mul", {t.count_to(block), dilations[axis]}), 1, 4),
                                      t.op("Range", {-pads[axis], end, strides[axis]})});
    const Output earlier = t.op("ExpandDims", {t.op("ExpandDims", {numbers, 1}), 3});
    const Output is_inside =
        t.op("LogicalAnd", {t.op("GreaterEqual", {t.op("Minimum", {earlier, own}), 0}), t.op("Less", {own, size})});
    const Output both = t.op("SelectV2", {is_inside, t.op("AddV2", {t.op("Mul", {earlier, size}), own}), -1});
    numbers =
        t.op("Reshape", {both, t.join({t.as_vector(t.op("Mul", {t.size_along(numbers, 0), block})), t.vector({-1})})});
  }
  const Output batch = t.sizes_between(t.input(), 0, 1);
  const Output blocks = t.op("Reshape", {t.input(), t.join({batch, t.vector({-1}), t.shape(numbers)})});
  const Output sums =
      t.op("UnsortedSegmentSum", {t.transpose(blocks, {2, 3, 0, 1}), numbers, t.op("Prod", {t.input(1), 0})});
  return t.op("Reshape", {t.move_axis(sums, 0, 2), t.join({batch, t.vector({-1}), t.input(1)})});
}

}  // namespace

OpTable sampling_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"AffineGrid", affine_grid},
      {"Col2Im", col2im},
      {"GridSample", grid_sample},
  });
  return kOps;
}

}  // namespace gradscope::onnx
