// This file translates the ops that slice, split or pad a tensor.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Puts each of `values` at its axis in a vector that has `fill` elsewhere.
Output spread_over_axes(const Emitter& e, Output values, Output axes, int64_t rank, int64_t fill) {
  return e.folded([&] {
    if (e.known_integers(axes) == axis_range(0, rank)) return values;
    return e.op("TensorScatterUpdate",
                {e.vector(Dims(static_cast<size_t>(rank), fill)), e.op("ExpandDims", {axes, 1}), values});
  });
}

Output slice(Translation& t) {
  const Output x = t.input();
  const Output starts = t.integers_or_input("starts", 1);
  const Output ends = t.integers_or_input("ends", 2);
  require(starts && ends, "its starts or ends are missing");
  const Output listed = t.integers_or_input("axes", 3);
  const Output steps = t.integers_or_input("steps", 4);

  std::optional<Dims> known = listed ? t.known_integers(listed) : axis_range(0, length_of(starts, "starts"));
  int64_t rank = known ? 1 : rank_of(x);
  // An axis that is not sliced keeps its size, whatever that is.
  int64_t whole_axes = 0;
  if (known) {
    for (int64_t& axis : *known) rank = std::max(rank, (axis = axis_of(x, axis)) + 1);
    for (int64_t axis = 0; axis < std::min<int64_t>(rank, 31); ++axis) {
      if (std::ranges::count(*known, axis) == 0) whole_axes |= int64_t{1} << axis;
    }
  }
  const auto spread = [&](Output values, int64_t fill) {
    if (!values) return t.vector(Dims(static_cast<size_t>(rank), fill));
    return t.folded([&] {
      const Output axes = known ? t.vector(*known) : t.wrap_negative(listed, [&] { return t.scalar(rank); });
      return spread_over_axes(t, values, axes, rank, fill);
    });
  };
  return t.op("StridedSlice", {x, spread(starts, 0), spread(ends, INT64_MAX), spread(steps, 1)},
              {{"begin_mask", whole_axes}, {"end_mask", whole_axes}});
}

Outputs split(Translation& t) {
  const Output x = t.input();
  const int64_t axis = t.integer("axis", 0);
  const auto count = static_cast<int64_t>(t.output_count());
  require(count > 0 && t.integer("num_outputs", count) == count,
          "its attribute 'num_outputs' is not the number of its outputs");
  const Output given = t.integers_or_input("split", 1);
  if (given && given.shape().size() != 0) return t.ops("SplitV", {x, given, axis}, {{"num_split", count}});
  // The parts have equal sizes, except that the last one takes the remainder.
  return split_by_sizes(t, x, t.folded([&] {
    const Output each = t.op("FloorDiv", {t.op("AddV2", {t.size_along(x, axis), count - 1}), count});
    return t.join({t.op("Fill", {Dims{count - 1}, each}), t.vector({-1})});
  }),
                        axis);
}

/// Returns a matrix with a row for each axis of the input, which gives the padding before and after that axis.
Output pad_margins(Translation& t) {
  const Output pads = t.integers_or_input(t.opset() < 2 ? "paddings" : "pads", 1);
  require(static_cast<bool>(pads), "its pads are missing");
  return t.folded([&] {
    const Output rows = t.op("Transpose", {t.op("Reshape", {pads, Dims{2, -1}}), Dims{1, 0}});
    if (!t.has_input(3)) return rows;
    const int64_t rank = rank_of(t.input());
    const Output axes = t.wrap_negative(t.cast(t.input(3), DType::int64), [&] { return t.scalar(rank); });
    return t.op("ScatterNd", {t.op("ExpandDims", {axes, 1}), rows, t.vector({rank, 2})});
  });
}

/// Returns the source index of each position along an axis that is padded in the mode `wrap`, `edge` or `reflect`.
Output padded_positions(const Emitter& e, const std::string& mode, Output length, Output margins) {
  const Outputs sides = e.ops("Unpack", {margins}, {{"num", int64_t{2}}});
  const Output places = e.op("Range", {e.op("Neg", {sides[0]}), e.op("AddV2", {length, sides[1]}), 1});
  if (mode == "wrap") return e.op("FloorMod", {places, length});
  const Output last = e.op("Sub", {length, 1});
  if (mode == "edge") return e.op("ClipByValue", {places, 0, last});
  const Output period = e.op("Maximum", {e.op("Mul", {last, 2}), 1});
  const Output phase = e.op("FloorMod", {places, period});
  return e.op("Minimum", {phase, e.op("Sub", {period, phase})});
}

Output pad(Translation& t) {
  Output x = t.input();
  const std::string mode = t.choice("mode", "constant|reflect|edge|wrap");
  const double old_value = t.real("value", 0);
  const Output margins = pad_margins(t);
  if (mode == "constant") {
    if (t.has_input(2)) return pad_or_crop(t, x, margins, t.as_scalar(t.input(2)));
    return pad_or_crop(t, x, margins, old_value == 0 ? Output() : t.constant(old_value, x.dtype()));
  }
  const std::optional<Dims> known = t.known_integers(margins);
  require(!known || std::ssize(*known) == 2 * rank_of(x), "its pads must have two entries for each axis");
  for (int64_t axis = 0; axis < rank_of(x); ++axis) {
    const auto row = static_cast<size_t>(2 * axis);
    if (known && (*known)[row] == 0 && (*known)[row + 1] == 0) continue;
    const Output positions = t.folded(
        [&] { return padded_positions(t, mode, t.size_along(x, axis), t.op("GatherV2", {margins, axis, 0})); });
    x = t.op("GatherV2", {x, positions, axis});
  }
  return x;
}

}  // namespace

Output pad_or_crop(const Emitter& e, Output x, Output margins, Output value) {
  const std::optional<Dims> known = e.known_integers(margins);
  const bool may_crop = !known || std::ranges::any_of(*known, [](int64_t margin) { return margin < 0; });
  const bool may_pad = !known || std::ranges::any_of(*known, [](int64_t margin) { return margin > 0; });
  if (may_pad) {
    const Output added = may_crop ? e.folded([&] { return e.op("Maximum", {margins, 0}); }) : margins;
    x = value ? e.op("PadV2", {x, added, value}) : e.op("Pad", {x, added});
  }
  if (!may_crop) return x;
  const auto cut = [&](int64_t side) { return e.op("Minimum", {e.op("GatherV2", {margins, side, 1}), 0}); };
  const Output begin = e.folded([&] { return e.op("Neg", {cut(0)}); });
  const Output end =
      e.folded([&] { return e.op("SelectV2", {e.op("Less", {cut(1), 0}), cut(1), e.scalar(INT64_MAX)}); });
  return e.op("StridedSlice", {x, begin, end, e.folded([&] { return e.op("OnesLike", {begin}); })});
}

Outputs split_by_sizes(const Emitter& e, Output x, Output sizes, int64_t axis) {
  return e.ops("SplitV", {x, sizes, axis}, {{"num_split", length_of(sizes, "split")}});
}

OpTable slice_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"DynamicSlice", slice},
      {"Pad", pad},
      {"Slice", slice},
      {"Split", split},
  });
  return kOps;
}

}  // namespace gradscope::onnx
