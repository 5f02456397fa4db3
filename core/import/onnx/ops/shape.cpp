// This file translates the ops that create tensors, read their shapes, or reshape and reorder them.
#include <algorithm>
#include <array>

#include "core/base/limits.h"
#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

Output constant_node(Translation& t) {
  if (t.attribute("value")) return t.constant(t.tensor("value"), DType::unknown);
  if (t.attribute("value_int")) return t.scalar(t.integer("value_int"));
  if (t.attribute("value_ints")) return t.vector(t.integers("value_ints"));
  if (t.attribute("value_float")) return t.constant(t.real("value_float", 0), DType::float32);
  if (t.attribute("value_floats")) {
    const std::vector<float> numbers = t.reals("value_floats");
    return t.constant(Tensor::of<float>({std::ssize(numbers)}, numbers), DType::float32);
  }
  if (t.attribute("value_string"))
    return t.constant(Tensor::of<std::string>({}, {t.text("value_string", "")}), DType::string);
  require(t.attribute("value_strings") != nullptr, "it has no value that gradscope can read");
  const std::vector<std::string> texts = t.texts("value_strings");
  return t.constant(Tensor::of<std::string>({std::ssize(texts)}, texts), DType::string);
}

Output constant_of_shape(Translation& t) {
  const Tensor value = t.attribute("value") ? t.tensor("value") : Tensor::zeros(DType::float32, {});
  require(value.size() == 1, "its attribute 'value' must have one element, not ", value.size());
  return t.op("Fill", {t.input(), t.constant(value.reshaped({}), value.dtype())});
}

/// Translates ConstantFill, the forerunner of ConstantOfShape. Up to opset 8, PyTorch makes a recurrent layer's first
/// state with it.
Output constant_fill(Translation& t) {
  const bool is_shape_given = t.flag("input_as_shape");
  const Output sizes = t.folded([&] {
    if (!t.has_input(0)) return t.vector(t.integers("shape"));
    return t.join({is_shape_given ? t.input() : t.shape(t.input()), t.vector(t.integers("extra_shape"))});
  });
  return t.op("Fill", {sizes, t.constant(t.real("value", 0), t.dtype("dtype", DType::float32))});
}

Output shape_of_input(Translation& t) {
  const Output sizes = t.op("Shape", {t.input()}, {{"out_type", DType::int64}});
  if (t.integer("start", 0) == 0 && !t.attribute("end")) return sizes;
  return t.op("StridedSlice",
              {sizes, t.vector({t.integer("start", 0)}), t.vector({t.integer("end", limits::kRank)}), Dims{1}});
}

Output size_of_input(Translation& t) { return t.op("Size", {t.input()}, {{"out_type", DType::int64}}); }

/// A size of 0 means the input's own size along that axis, unless `allowzero` is set.
Output reshape(Translation& t) {
  const Output x = t.input();
  const Output wanted = t.integers_or_input("shape", 1);
  require(static_cast<bool>(wanted), "its shape is missing");
  const SymbolicSizes* sizes = t.known().elements(wanted);
  const auto is_not_zero = [](const SymbolicSize& size) {
    return size.is_dynamic_size() || (size.is_constant() && !size.is(0));
  };
  if (t.flag("allowzero") || (sizes && std::ranges::all_of(*sizes, is_not_zero))) return t.op("Reshape", {x, wanted});
  return t.op("Reshape", {x, t.folded([&] {
                            const Output padded = t.join({t.shape(x), t.op("ZerosLike", {wanted})});
                            const Output own = t.op("Slice", {padded, Dims{0}, t.shape(wanted)});
                            return t.op("SelectV2", {t.op("Equal", {wanted, 0}), own, wanted});
                          })});
}

Output flatten(Translation& t) {
  const Output x = t.input();
  const int64_t given = t.integer("axis", 1);
  const int64_t axis = given == x.shape().rank() && given >= 0 ? given : axis_of(x, given);
  const auto product = [&](int64_t begin, int64_t end) {
    return t.folded([&] { return t.op("Prod", {t.sizes_between(x, begin, end), 0}); });
  };
  return t.op("Reshape",
              {x, t.folded([&] { return t.op("Pack", {Outputs{product(0, axis), product(axis, limits::kRank)}}); })});
}

/// Returns the axes of a tensor with this rank that are not among `axes`.
Output other_axes(const Emitter& e, Output axes, int64_t rank) {
  const Output listed = e.wrap_negative(axes, [&] { return e.scalar(rank); });
  const Output others = e.op("ListDiff", {e.vector(axis_range(0, rank)), listed});
  return e.op("Reshape", {others, Dims{rank - length_of(axes, "axes")}});
}

Output squeeze(Translation& t) {
  const Output x = t.input();
  const Output axes = t.integers_or_input("axes", 1);
  const std::optional<Dims> known = axes ? t.known_integers(axes) : Dims();
  if (known) return t.op("Squeeze", {x}, {{"squeeze_dims", *known}});
  return t.op("Reshape", {x, t.op("GatherV2", {t.shape(x), other_axes(t, axes, rank_of(x)), 0})});
}

Output unsqueeze(Translation& t) {
  Output x = t.input();
  const Output axes = t.integers_or_input("axes", 1);
  require(static_cast<bool>(axes), "its axes are missing");
  if (length_of(axes, "axes") == 1) return t.op("ExpandDims", {x, axes});
  const int64_t rank = rank_of(x) + length_of(axes, "axes");
  const Shape result = Shape::of_rank(rank);
  if (std::optional<Dims> known = t.known_integers(axes)) {
    for (int64_t& axis : *known) axis = result.axis(axis);
    std::ranges::sort(*known);
    require(std::ranges::adjacent_find(*known) == known->end(), "its axes ", *known, " repeat one");
    for (const int64_t axis : *known) x = t.op("ExpandDims", {x, axis});
    return x;
  }
  const Output places = t.op("ExpandDims", {other_axes(t, axes, rank), 1});
  return t.op("Reshape",
              {x, t.op("TensorScatterUpdate", {t.vector(Dims(static_cast<size_t>(rank), 1)), places, t.shape(x)})});
}

Output transpose_input(Translation& t) {
  Dims order = t.integers("perm");
  if (order.empty()) {
    order = axis_range(0, rank_of(t.input()));
    std::ranges::reverse(order);
  }
  return t.op("Transpose", {t.input(), order});
}

Output concatenate(Translation& t) {
  const int64_t axis = t.integer("axis");
  // PyTorch lets an empty vector join tensors of any shape.
  Outputs parts = t.inputs();
  std::erase_if(parts, [](Output part) { return part.shape() == Shape{0}; });
  if (parts.empty()) return t.input();
  return parts.size() == 1 ? parts[0] : t.op("ConcatV2", {parts, axis});
}

Output expand(Translation& t) {
  return t.op("BroadcastTo",
              {t.input(), t.folded([&] { return t.op("BroadcastArgs", {t.shape(t.input()), t.input(1)}); })});
}

Output tile(Translation& t) { return t.op("Tile", {t.input(), t.folded(t.input(1))}); }

/// In ONNX a step away from the limit gives an empty range. gradscope's Range refuses that, so the limit is clamped.
Output range(Translation& t) {
  // Half precision is always counted in float32, whatever this attribute says.
  t.ignore("stash_type");
  const DType dtype = t.input().dtype();
  const auto operand = [&](size_t index) { return t.cast(t.as_scalar(t.input(index)), promoted(dtype)); };
  const Output start = operand(0);
  const Output delta = operand(2);
  const Output limit = t.folded([&] {
    const Tensor* step = t.known().value(delta);
    const Output given = operand(1);
    if (step) return t.op(step->number_at(0) > 0 ? "Maximum" : "Minimum", {given, start});
    return t.op("SelectV2",
                {t.op("Greater", {delta, 0}), t.op("Maximum", {given, start}), t.op("Minimum", {given, start})});
  });
  return t.cast(t.op("Range", {start, limit, delta}), dtype);
}

Output eye_like(Translation& t) {
  const Output is_one = t.op("Equal", {diagonal_numbers(t, t.input()), t.scalar(t.integer("k", 0))});
  return t.cast(is_one, t.dtype("dtype", t.input().dtype()));
}

Output trilu(Translation& t) {
  const Output x = t.input();
  const char* comparison = t.flag("upper", true) ? "GreaterEqual" : "LessEqual";
  const Output is_kept = t.folded([&] {
    return t.op(comparison, {diagonal_numbers(t, x), t.has_input(1) ? t.as_scalar(t.input(1)) : t.scalar(0)});
  });
  return t.op("SelectV2", {is_kept, x, t.constant(Tensor::zeros(x.dtype(), {}), x.dtype())});
}

/// Moves blocks of pixels into the channels, or back, by giving each part of an index an axis of its own.
Output shuffle_blocks(Translation& t) {
  const Output x = t.input();
  const int64_t block = t.integer("blocksize");
  require(block > 0 && block <= INT16_MAX && x.shape().compatible_with(Shape::of_rank(4)),
          "it needs a positive blocksize and a tensor with 4 axes");
  const bool is_channel_first = t.choice("mode", "DCR|CRD") == "CRD";
  const auto scaled = [&](const Dims& axes, const Dims& times, const Dims& parts) {
    return t.folded([&] {
      const Output sizes = t.op("GatherV2", {t.join({t.shape(x), t.vector({block})}), axes, 0});
      return t.op("TruncateDiv", {t.op("Mul", {sizes, times}), parts});
    });
  };
  const int64_t area = block * block;
  const Dims ones(6, 1);
  if (t.variant() == "SpaceToDepth") {
    const Output parts = t.op("Reshape", {x, scaled({0, 1, 2, 4, 3, 4}, ones, {1, 1, block, 1, block, 1})});
    const Output moved = t.transpose(parts, is_channel_first ? Dims{0, 1, 3, 5, 2, 4} : Dims{0, 3, 5, 1, 2, 4});
    return t.op("Reshape", {moved, scaled({0, 1, 2, 3}, {1, area, 1, 1}, {1, 1, block, block})});
  }
  const Output sizes = is_channel_first ? scaled({0, 1, 4, 4, 2, 3}, ones, {1, area, 1, 1, 1, 1})
                                        : scaled({0, 4, 4, 1, 2, 3}, ones, {1, 1, 1, area, 1, 1});
  const Output moved =
      t.transpose(t.op("Reshape", {x, sizes}), is_channel_first ? Dims{0, 1, 4, 2, 5, 3} : Dims{0, 3, 4, 1, 5, 2});
  return t.op("Reshape", {moved, scaled({0, 1, 2, 3}, {1, 1, block, block}, {1, area, 1, 1})});
}

Output reverse_sequence(Translation& t) {
  return t.op("ReverseSequence", {t.input(), t.input(1)},
              {{"seq_dim", t.integer("time_axis", 0)}, {"batch_dim", t.integer("batch_axis", 1)}});
}

}  // namespace

Output diagonal_numbers(const Emitter& e, Output x) {
  const Output rows = e.op("ExpandDims", {e.count_to(e.size_along(x, -2)), 1});
  return e.op("Sub", {e.count_to(e.size_along(x, -1)), rows});
}

OpTable shape_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Concat", concatenate},
      {"Constant", constant_node},
      {"ConstantFill", constant_fill},
      {"ConstantOfShape", constant_of_shape},
      {"Expand", expand},
      {"EyeLike", eye_like},
      {"Flatten", flatten},
      {"Range", range},
      {"Reshape", reshape},
      {"ReverseSequence", reverse_sequence},
      {"Shape", shape_of_input},
      {"Size", size_of_input},
      {"Squeeze", squeeze},
      {"Tile", tile},
      {"Transpose", transpose_input},
      {"Trilu", trilu},
      {"Unsqueeze", unsqueeze},
      {"DepthToSpace", shuffle_blocks, "DepthToSpace"},
      {"SpaceToDepth", shuffle_blocks, "SpaceToDepth"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
