// This file translates gathers and scatters. In ONNX, a negative index counts from the end of its axis.
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

Output gather(Translation& t) {
  const Output data = t.input(0);
  const int64_t axis = t.integer("axis", 0);
  return t.op("GatherV2", {data, t.wrap_negative(t.input(1), [&] { return t.size_along(data, axis); }), axis});
}

Output gather_elements(Translation& t) {
  return t.op("GatherNd", {t.input(0), element_coordinates(t, t.input(0), t.input(1), t.integer("axis", 0))});
}

/// Returns the second input as non-negative int64 coordinates. They index the first input from `first_axis` on.
Output coordinates_input(Translation& t, int64_t first_axis) {
  const Output indices = t.cast(t.input(1), DType::int64);
  return t.wrap_negative(indices, [&] {
    const int64_t depth = indices.shape()[axis_of(indices, -1)];
    if (depth == kUnknown) fail(Code::unimplemented, "the last size of its indices must be known before the run");
    return t.sizes_between(t.input(0), first_axis, first_axis + depth);
  });
}

Output gather_nd(Translation& t) {
  const int64_t batch_axes = t.integer("batch_dims", 0);
  require(batch_axes >= 0 && (batch_axes == 0 || batch_axes < rank_of(t.input(1))),
          "its attribute 'batch_dims' is out of range");
  const Output indices = coordinates_input(t, batch_axes);
  Outputs parts;
  for (int64_t axis = 0; axis < batch_axes; ++axis) {
    const Output sizes = t.folded([&] { return t.join({t.sizes_between(indices, 0, -1), t.vector({1})}); });
    parts.push_back(t.op("BroadcastTo", {t.positions_along(indices, axis), sizes}));
  }
  parts.push_back(indices);
  return t.op("GatherNd", {t.input(0), batch_axes == 0 ? indices : t.op("ConcatV2", {parts, -1})});
}

Output scatter_at(Translation& t, Output coordinates, Output updates) {
  const Output data = t.input(0);
  const std::string reduction = t.choice("reduction", "none|add|mul|max|min");
  if (reduction == "none") return t.op("TensorScatterUpdate", {data, coordinates, updates});
  if (reduction == "add") return t.op("TensorScatterAdd", {data, coordinates, updates});
  if (reduction != "mul")
    return t.op(reduction == "max" ? "TensorScatterMax" : "TensorScatterMin", {data, coordinates, updates});
  // No scatter op multiplies, so the updates are grouped by the flat index of their target in a segment product.
  const Output count = t.op("Size", {data});
  const Output numbers =
      t.op("GatherNd", {t.op("Reshape", {t.op("Range", {0, count, 1}), t.shape(data)}), coordinates});
  return t.op("Mul", {data, t.op("Reshape", {t.op("UnsortedSegmentProd", {updates, numbers, count}), t.shape(data)})});
}

Output scatter_elements(Translation& t) {
  return scatter_at(t, element_coordinates(t, t.input(0), t.input(1), t.integer("axis", 0)), t.input(2));
}

/// In ONNX a vector of indices is one coordinate, but gradscope's scatter ops would read it as a list of rows.
Output scatter_nd(Translation& t) {
  const Output indices = coordinates_input(t, 0);
  if (rank_of(indices) > 1) return scatter_at(t, indices, t.input(2));
  const Output one_row = t.op("ExpandDims", {indices, 0});
  return scatter_at(t, one_row, t.op("ExpandDims", {t.input(2), 0}));
}

Output one_hot(Translation& t) {
  const Output depth = t.folded([&] { return t.cast(t.as_scalar(t.input(1)), DType::int32); });
  Output indices = t.cast(t.input(0), DType::int64);
  if (t.opset() >= 11) indices = t.wrap_negative(indices, [&] { return depth; });
  int64_t axis = t.integer("axis", -1);
  if (axis < -1) axis = Shape::of_rank(rank_of(indices) + 1).axis(axis);
  const auto value = [&](int64_t which) { return t.folded([&] { return t.op("GatherV2", {t.input(2), which, 0}); }); };
  return t.op("OneHot", {indices, depth, value(1), value(0)}, "axis", axis);
}

Output non_zero(Translation& t) { return t.op("Transpose", {t.op("Where", {t.input()}), Dims{1, 0}}); }

Output compress(Translation& t) {
  const Output kept = t.op("Reshape", {t.op("Where", {t.input(1)}), Dims{-1}});
  if (t.attribute("axis")) return t.op("GatherV2", {t.input(), kept, t.integer("axis")});
  return t.op("GatherV2", {t.op("Reshape", {t.input(), Dims{-1}}), kept, 0});
}

}  // namespace

Output element_coordinates(const Emitter& e, Output data, Output indices, int64_t axis) {
  const Output picked = e.wrap_negative(e.cast(indices, DType::int64), [&] { return e.size_along(data, axis); });
  Outputs coordinates;
  for (int64_t each = 0; each < rank_of(indices); ++each) {
    const auto everywhere = [&] { return e.op("BroadcastTo", {e.positions_along(indices, each), e.shape(indices)}); };
    coordinates.push_back(each == axis_of(indices, axis) ? picked : e.folded(everywhere));
  }
  return e.op("Pack", {coordinates}, "axis", -1);
}

OpTable indexing_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Compress", compress},
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"NonZero", non_zero},
      {"OneHot", one_hot},
      {"Scatter", scatter_elements},
      {"ScatterElements", scatter_elements},
      {"ScatterND", scatter_nd},
  });
  return kOps;
}

}  // namespace gradscope::onnx
