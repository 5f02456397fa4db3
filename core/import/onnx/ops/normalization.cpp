// This file translates batch, layer, instance, group and other normalisations.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

struct Standardized {
  Output y;
  Output mean;
  Output variance;
  Output inverse_deviation;
};

/// Normalises a tensor over `axes`, which the statistics keep with size 1. Half precision is computed in float32, and
/// `y` is cast back.
Standardized standardize(Translation& t, Output given, const Dims& axes, bool subtracts_mean = true,
                         double usual_epsilon = 1e-5) {
  const Output x = t.cast(given, promoted(given.dtype()));
  Standardized result;
  if (subtracts_mean) result.mean = t.reduce("Mean", x, axes, /*keeps_axes=*/true);
  const Output centred = subtracts_mean ? t.op("Sub", {x, result.mean}) : x;
  result.variance = t.reduce("Mean", t.op("Square", {centred}), axes, /*keeps_axes=*/true);
  result.inverse_deviation = t.op("Rsqrt", {t.op("AddV2", {result.variance, t.real("epsilon", usual_epsilon)})});
  result.y = t.cast(t.op("Mul", {centred, result.inverse_deviation}), given.dtype());
  return result;
}

/// Returns input `index`, which has an entry for each channel of `x`, shaped to broadcast against `x`.
Output per_channel(Translation& t, size_t index, Output x) {
  const Output vector = t.cast(t.input(index), x.dtype());
  return vector.shape().rank() > 1 ? vector : t.along_axis(vector, std::min<int64_t>(1, rank_of(x) - 1), rank_of(x));
}

Output scale_and_shift_channels(Translation& t, Output y) {
  return t.op("AddV2", {t.op("Mul", {y, per_channel(t, 1, y)}), per_channel(t, 2, y)});
}

Outputs batch_norm_in_training(Translation& t, bool is_spatial, double momentum) {
  const Output x = t.input();
  Dims axes = axis_range(2, is_spatial ? rank_of(x) : 0);
  axes.push_back(0);
  const Standardized batch = standardize(t, x, axes);
  Outputs outputs{scale_and_shift_channels(t, batch.y)};
  for (size_t i = 1; i < std::min<size_t>(t.output_count(), 5); ++i) {
    const Output running = t.input(i % 2 == 1 ? 3 : 4);
    const Output fresh =
        t.cast(t.op("Reshape", {i % 2 == 1 ? batch.mean : batch.variance, t.shape(running)}), running.dtype());
    outputs.push_back(i > 2 ? fresh
                            : t.op("AddV2", {t.op("Mul", {running, momentum}), t.op("Mul", {fresh, 1 - momentum})}));
  }
  return outputs;
}

Outputs batch_norm(Translation& t) {
  const Output x = t.input();
  const bool is_spatial = t.flag("spatial", true);
  const double momentum = t.real("momentum", 0.9);
  const double epsilon = t.real("epsilon", 1e-5);
  // Before opset 14, a node was in training mode if it had outputs for the statistics.
  t.ignore("is_test");
  if (t.flag("training_mode", t.opset() < 14 && t.wants_output(1)))
    return batch_norm_in_training(t, is_spatial, momentum);

  const int64_t rank = x.shape().rank();
  const auto is_float_vector = [](Output each) { return each.dtype() == DType::float32 && each.shape().rank() == 1; };
  if ((rank == 4 || rank == 5) && x.dtype() == DType::float32 && std::ranges::all_of(t.inputs(1), is_float_vector)) {
    const Attrs attrs{
        {"epsilon", epsilon}, {"is_training", false}, {"data_format", std::string(rank == 4 ? "NCHW" : "NCDHW")}};
    return {t.op("FusedBatchNormV3", {x, t.input(1), t.input(2), t.input(3), t.input(4)}, attrs)};
  }
  const Output wide = t.cast(x, promoted(x.dtype()));
  const Output centred = t.op("Sub", {wide, per_channel(t, 3, wide)});
  const Output y = t.op("Mul", {centred, t.op("Rsqrt", {t.op("AddV2", {per_channel(t, 4, wide), epsilon})})});
  return {t.cast(scale_and_shift_channels(t, y), x.dtype())};
}

Outputs layer_norm(Translation& t) {
  const Output x = t.input();
  const DType stash = t.dtype("stash_type", DType::float32);
  const int64_t axis = t.integer("axis", -1);
  const Dims axes = axis == -1 ? Dims{-1} : axis_range(axis_of(x, axis), rank_of(x));
  const Standardized layer = standardize(t, x, axes, t.variant() != "RMSNormalization");
  Output y = t.op("Mul", {t.cast(layer.y, t.input(1).dtype()), t.input(1)});
  if (t.has_input(2)) y = t.op("AddV2", {y, t.input(2)});
  if (t.output_count() == 1 || !layer.mean) return {y};
  return {y, t.cast(layer.mean, stash), t.cast(layer.inverse_deviation, stash)};
}

/// Applies the layer norm that ends ONNX Runtime's fused ops. Input `scale` is its scale, and the next input its bias.
Output norm_of_sum(Translation& t, Output sum, size_t scale, bool subtracts_mean) {
  const Output y = t.op("Mul", {standardize(t, sum, {-1}, subtracts_mean, 1e-12).y, t.input(scale)});
  return subtracts_mean && t.has_input(scale + 1) ? t.op("AddV2", {y, t.input(scale + 1)}) : y;
}

Outputs skip_layer_norm(Translation& t) {
  const bool subtracts_mean = t.variant() != "RMSNormalization";
  const size_t bias = subtracts_mean ? 4 : 3;
  Output sum = t.op("AddV2", {t.input(0), t.input(1)});
  if (t.has_input(bias)) sum = t.op("AddV2", {sum, t.input(bias)});
  return {norm_of_sum(t, sum, 2, subtracts_mean), {}, {}, sum};
}

/// Adds up the embeddings of the words, their positions and their segments. The second output is the mask's lengths.
Outputs embed_layer_norm(Translation& t) {
  t.ignore("mask_index_type");
  const auto embedded = [&](size_t table, Output ids) { return t.op("GatherV2", {t.input(table), ids, 0}); };
  const Output words = t.input();
  Output sum =
      t.op("AddV2", {embedded(2, words), embedded(3, t.has_input(8) ? t.input(8) : t.positions_along(words, 1))});
  if (t.has_input(1)) sum = t.op("AddV2", {sum, embedded(4, t.input(1))});
  const Output y = norm_of_sum(t, sum, 5, /*subtracts_mean=*/true);
  return {y, t.op("Sum", {t.has_input(7) ? t.input(7) : t.op("ZerosLike", {words}), 1}), sum};
}

/// Translates ImageScaler, an op of the first opsets with which converters from Core ML and CNTK start a model.
Output scale_image(Translation& t) {
  const Output scaled = t.op("Mul", {t.input(), t.real("scale", 1)});
  const std::vector<float> bias = t.reals("bias");
  if (bias.empty()) return scaled;
  const Output offsets = t.constant(Tensor::of<float>({std::ssize(bias), 1, 1}, bias), DType::float32);
  return t.op("AddV2", {scaled, t.cast(offsets, scaled.dtype())});
}

Output instance_norm(Translation& t) {
  return scale_and_shift_channels(t, standardize(t, t.input(), axis_range(2, rank_of(t.input()))).y);
}

/// Before opset 21, the scale and the bias had an entry for each group, not for each channel.
Output group_norm(Translation& t) {
  t.ignore("stash_type");
  const Output x = t.input();
  const int64_t groups = t.integer("num_groups");
  require(groups > 0, "its attribute 'num_groups' must be positive, not ", groups);
  const Output y = standardize(t, t.reshape_from(x, 1, {groups, -1}), {2}).y;
  if (t.opset() < 21 && t.input(1).shape().size() == groups)
    return t.op("Reshape", {scale_and_shift_channels(t, y), t.shape(x)});
  return scale_and_shift_channels(t, t.op("Reshape", {y, t.shape(x)}));
}

Output mean_variance_norm(Translation& t) {
  const Dims axes = t.integers("axes", {0, 2, 3});
  const Output centred = t.op("Sub", {t.input(), t.reduce("Mean", t.input(), axes, /*keeps_axes=*/true)});
  const Output deviation = t.op("Sqrt", {t.reduce("Mean", t.op("Square", {centred}), axes, /*keeps_axes=*/true)});
  return t.op("RealDiv", {centred, t.op("AddV2", {deviation, 1e-9})});
}

Output lp_norm(Translation& t) {
  const Output x = t.input();
  const int64_t axis = t.integer("axis", -1);
  const int64_t order = t.integer("p", 2);
  require(order == 1 || order == 2, "its attribute 'p' must be 1 or 2, not ", order);
  const Output norm = order == 1 ? t.reduce("Sum", t.op("Abs", {x}), axis, /*keeps_axes=*/true)
                                 : euclidean_norm(t, x, axis, /*keeps_axes=*/true);
  return t.op("DivNoNan", {x, norm});
}

/// The channels are taken as the rows of one image, so that a pool can average over their neighbours.
Output local_response_norm(Translation& t) {
  const Output x = t.input();
  const int64_t size = t.integer("size");
  require(size > 0 && size <= INT32_MAX, "its attribute 'size' must be positive, not ", size);
  const Output margins =
      t.constant(Tensor::of<int64_t>({4, 2}, {0, 0, (size - 1) / 2, size / 2, 0, 0, 0, 0}), DType::int64);
  const Output squares = t.op("Pad", {t.reshape_from(t.op("Square", {x}), 2, {1, -1}), margins});
  const Attrs window{{"ksize", Dims{1, size, 1, 1}}, {"strides", Dims(4, 1)}, {"padding", std::string("VALID")}};
  const Output mean = t.op("Reshape", {t.op("AvgPool", {squares}, window), t.shape(x)});
  const Output base = t.op("AddV2", {t.op("Mul", {mean, t.real("alpha", 1e-4)}), t.real("bias", 1)});
  return t.op("Mul", {x, t.op("Pow", {base, -t.real("beta", 0.75)})});
}

}  // namespace

OpTable normalization_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"BatchNormalization", batch_norm},
      {"GroupNormalization", group_norm},
      {"ImageScaler", scale_image},
      {"InstanceNormalization", instance_norm},
      {"LRN", local_response_norm},
      {"LpNormalization", lp_norm},
      {"MeanVarianceNormalization", mean_variance_norm},
      {"LayerNormalization", layer_norm, "LayerNormalization"},
      {"RMSNormalization", layer_norm, "RMSNormalization"},
      {"SimplifiedLayerNormalization", layer_norm, "RMSNormalization"},
      {"com.microsoft.EmbedLayerNormalization", embed_layer_norm},
      {"com.microsoft.SkipLayerNormalization", skip_layer_norm},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_layer_norm, "RMSNormalization"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
