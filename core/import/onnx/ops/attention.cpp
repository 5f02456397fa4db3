// This file translates the transformer ops that opset 23 added.
#include <array>
#include <limits>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

constexpr double kMaskedScore = -std::numeric_limits<double>::infinity();

/// Turns `[batch, time, heads × size]` into `[batch, heads, time, size]`. A tensor with four axes is left unchanged.
Output split_heads(Translation& t, Output x, const char* attribute) {
  const int64_t heads = t.integer(attribute, 0);
  if (rank_of(x) == 4) return x;
  require(heads > 0, "its inputs have three axes, so it needs a positive attribute '", attribute, "'");
  return t.move_axis(t.reshape_from(x, 2, {heads, -1}), 2, 1);
}

Output join_heads(const Emitter& e, Output x) { return e.reshape_from(e.move_axis(x, 1, 2), 2, {-1}); }

/// In grouped-query attention, each head of the keys and values serves several heads of the queries.
Output repeat_heads(const Emitter& e, Output x, Output queries) {
  if (x.shape()[1] != kUnknown && x.shape()[1] == queries.shape()[1]) return x;
  const Output sources = e.folded([&] {
    const Output heads = e.size_along(queries, 1);
    return e.op("FloorDiv", {e.count_to(heads), e.op("FloorDiv", {heads, e.size_along(x, 1)})});
  });
  return e.op("GatherV2", {x, sources, 1});
}

Output keep_where(const Emitter& e, Output is_kept, Output scores) {
  return e.op("SelectV2", {is_kept, scores, kMaskedScore});
}

/// A mask may stop short of the last keys, which are then masked too.
Output apply_mask(const Emitter& e, Output scores, Output mask) {
  const Output missing = e.folded([&] { return e.op("Sub", {e.size_along(scores, 3), e.size_along(mask, -1)}); });
  Output bias = mask.dtype() == DType::boolean ? keep_where(e, mask, e.constant(0, scores.dtype())) : mask;
  if (mask.shape()[rank_of(mask) - 1] != 1 && e.known_integers(missing) != Dims{0}) {
    const Output margins = e.join({e.vector(Dims((2 * rank_of(mask)) - 1, 0)), e.as_vector(missing)});
    bias = e.op("PadV2", {bias, e.op("Reshape", {margins, Dims{-1, 2}}), kMaskedScore});
  }
  return e.op("AddV2", {scores, e.cast(bias, scores.dtype())});
}

Outputs attention(Translation& t) {
  const auto after_past = [&](size_t present, size_t past) {
    const Output x = split_heads(t, t.input(present), "kv_num_heads");
    return t.has_input(past) ? t.op("ConcatV2", {Outputs{t.input(past), x}, 2}) : x;
  };
  const Output queries = split_heads(t, t.input(0), "q_num_heads");
  const Output keys = after_past(1, 4);
  const Output values = after_past(2, 5);
  const DType dtype = queries.dtype();
  const Output scale = t.attribute("scale")
                           ? t.constant(t.real("scale", 1), dtype)
                           : t.folded([&] { return t.op("Rsqrt", {t.cast(t.size_along(queries, 3), dtype)}); });

  const Output scaled = t.op("Mul", {queries, scale});
  const Output products = t.op("BatchMatMulV2", {scaled, repeat_heads(t, keys, queries)}, "adj_y", 1);
  const double cap = t.real("softcap", 0);
  const Output capped = cap > 0 ? t.op("Mul", {t.op("Tanh", {t.op("RealDiv", {products, cap})}), cap}) : products;
  Output scores = t.has_input(3) ? apply_mask(t, capped, t.input(3)) : capped;
  if (t.flag("is_causal")) {
    const Output past = t.has_input(4) ? t.size_along(t.input(4), 2) : t.scalar(0);
    scores = keep_where(t, t.op("LessEqual", {diagonal_numbers(t, scores), past}), scores);
  }
  if (t.has_input(6))
    scores = keep_where(t, t.op("Less", {t.positions_along(scores, 3), t.along_axis(t.input(6), 0, 4)}), scores);
  const Output probabilities = t.cast(t.op("Softmax", {t.cast(scores, t.dtype("softmax_precision", dtype))}), dtype);
  const Output y = t.op("BatchMatMulV2", {probabilities, repeat_heads(t, values, queries)});

  const int64_t stage = t.integer("qk_matmul_output_mode", 0);
  require(stage >= 0 && stage <= 3, "its attribute 'qk_matmul_output_mode' must be from 0 to 3, not ", stage);
  // The opsets disagree on whether the middle two stages include the cap and the mask.
  if (cap > 0 && (stage == 1 || stage == 2) && t.wants_output(3))
    fail(Code::unimplemented, "gradscope has its attribute 'softcap' only with a 'qk_matmul_output_mode' of 0 or 3");
  const Output shown = stage == 3 ? probabilities : scores;
  return {rank_of(t.input(0)) == 4 ? y : join_heads(t, y), keys, values, stage == 0 ? products : shown};
}

/// Rotates pairs of each head's elements by angles that depend on their position in the sequence.
Output rotary_embedding(Translation& t) {
  const Output x = split_heads(t, t.input(), "num_heads");
  const auto table = [&](size_t index) {
    return t.op("ExpandDims", {t.has_input(3) ? t.op("GatherV2", {t.input(index), t.input(3), 0}) : t.input(index), 1});
  };
  const Output cosines = table(1);
  const Output sines = table(2);
  const int64_t rotary_dim = t.integer("rotary_embedding_dim", 0);
  require(rotary_dim >= 0, "its attribute 'rotary_embedding_dim' must not be negative");
  const Outputs parts =
      rotary_dim > 0 ? t.ops("SplitV", {x, t.vector({rotary_dim, -1}), 3}, {{"num_split", 2}}) : Outputs{x};

  const bool is_interleaved = t.flag("interleaved");
  const int64_t pair_axis = is_interleaved ? 4 : 3;
  const Attrs unpacking{{"axis", pair_axis}, {"num", 2}};
  const Outputs pair =
      t.ops("Unpack", {t.reshape_from(parts[0], 3, is_interleaved ? Dims{-1, 2} : Dims{2, -1})}, unpacking);
  const Outputs results{t.op("Sub", {t.op("Mul", {pair[0], cosines}), t.op("Mul", {pair[1], sines})}),
                        t.op("AddV2", {t.op("Mul", {pair[0], sines}), t.op("Mul", {pair[1], cosines})})};
  Output y = t.reshape_from(t.op("Pack", {results}, "axis", pair_axis), 3, {-1});
  if (rotary_dim > 0) y = t.op("ConcatV2", {Outputs{y, parts[1]}, 3});
  return rank_of(t.input()) == 4 ? y : join_heads(t, y);
}

}  // namespace

OpTable attention_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Attention", attention},
      {"RotaryEmbedding", rotary_embedding},
  });
  return kOps;
}

}  // namespace gradscope::onnx
