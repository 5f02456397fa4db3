// Batch normalisation and its gradient op, in three versions that differ only in their signatures.
#include "core/kernels/channels.h"
#include "core/ops/define.h"
#include "core/ops/nn/batch_norm_gradients.h"
#include "core/ops/nn/channels.h"

namespace gradscope::ops {
namespace {

Shape with_format_rank(const ShapeContext& c, size_t input) {
  return c.with_rank(input, std::ssize(c.attr<std::string>("data_format")));
}

void batch_norm_shape(ShapeContext& c) {
  const bool reads_moments = !c.attr<bool>("is_training") || c.attr<float>("exponential_avg_factor") != 1;
  Shape x = with_format_rank(c, 0);
  for (size_t i = 1; i <= 4; ++i) {
    c.with_rank(i, 1);
    if (i <= 2 || reads_moments) x = with_channels_of(c, x, i);
  }
  c.set_shape(x);
  for (size_t i = 1; i <= 4; ++i) c.set_shape(i, {x[channel_axis(c.node())]});
  if (c.output_count() > 5) c.set_shape(5, Shape());
}

/// Computes `to = (1 − factor) · old + factor · correction · fresh`. If `factor` is 1, `old` is unused and may be
/// empty.
void update_average(const Tensor& old, const Tensor& fresh, float correction, float factor, Tensor& to) {
  for (int64_t i = 0; i < to.size(); ++i) {
    const float kept = factor == 1 ? 0 : (1 - factor) * old.data<float>()[i];
    to.mutable_data<float>()[i] = kept + (factor * correction * fresh.data<float>()[i]);
  }
}

/// Normalises x. Outputs 3 and 4, TensorFlow's "reserve spaces", hold the mean and variance that were used.
void batch_norm_kernel(KernelContext& k) {
  const Tensor& x = k.input(0);
  const int64_t axis = channel_axis(k.node());
  const bool is_training = k.attr<bool>("is_training");
  Tensor& mean = k.output(3);
  Tensor& variance = k.output(4);
  if (is_training || x.size() == 0) {
    kernels::channel_moments(x, axis, mean, variance);
    const int64_t count = x.size() / std::max<int64_t>(mean.size(), 1);
    const float bessel = count > 1 ? static_cast<float>(count) / static_cast<float>(count - 1) : 1;
    const float factor = k.attr<float>("exponential_avg_factor");
    update_average(k.input(3), mean, 1, factor, k.output(1));
    update_average(k.input(4), variance, bessel, factor, k.output(2));
  } else {
    for (size_t i = 1; i <= 4; ++i) copy_elements(k.input(i % 2 == 1 ? 3 : 4), 0, k.output(i), 0, mean.size());
  }
  kernels::normalize(x, {axis, k.input(1), mean, variance, k.attr<float>("epsilon"), is_training}, k.input(2),
                     k.output());
  if (k.outputs().size() > 5) fill_zeros(k.output(5));
}

void batch_norm_grad_shape(ShapeContext& c) {
  const Shape dy = with_format_rank(c, 0);
  require(dy.compatible_with(c.shape(1)), "y_backprop", dy, " must have the shape of x", c.shape(1));
  Shape x = merge(dy, c.shape(1));
  for (size_t i = 2; i <= 4; ++i) x = with_channels_of(c, x, i);
  c.set_shape(x);
  for (size_t i = 1; i <= 4; ++i) c.set_shape(i, {i <= 2 ? x[channel_axis(c.node())] : 0});
}

void batch_norm_grad_kernel(KernelContext& k) {
  const kernels::Normalization how{.axis = channel_axis(k.node()),
                                   .scale = k.input(2),
                                   .mean = k.input(3),
                                   .variance = k.input(4),
                                   .epsilon = k.attr<float>("epsilon"),
                                   .is_training = k.attr<bool>("is_training")};
  kernels::normalize_backward(k.input(1), how, k.input(0), k.output(0), k.output(1), k.output(2));
}

/// Returns 1 / √(variance + epsilon). The forward op and the gradient op both take the variance as input 4.
Decomposition::Value inverse_of_deviation(Decomposition& d) {
  const Tensor epsilon = Tensor::of<float>({}, {d.node().attr<float>("epsilon")});
  return d.op("Rsqrt", {d.op("AddV2", {d.input(4), d.constant(epsilon)})});
}

/// Rewrites the op as elementwise ops, which is possible only outside training.
std::vector<Decomposition::Value> decompose_batch_norm(Decomposition& d) {
  if (d.node().attr<bool>("is_training")) return {};
  const auto gain = along_channels(d, d.op("Mul", {d.input(1), inverse_of_deviation(d)}));
  const auto centred = d.op("Sub", {d.input(0), along_channels(d, d.input(3))});
  const auto scaled = d.op("Mul", {centred, gain});
  const auto y = d.op("AddV2", {scaled, along_channels(d, d.input(2))});
  return {y, d.input(3), d.input(4), d.input(3), d.input(4), d.constant(Tensor::zeros(DType::float32, {}))};
}

/// Outside training, the gradient of x does not need x, so a run that wants no other gradient need not keep it.
std::vector<Decomposition::Value> decompose_batch_norm_grad(Decomposition& d) {
  if (d.node().attr<bool>("is_training")) return {};
  const auto dy = d.input(0);
  const auto inverse = inverse_of_deviation(d);
  const auto centred = d.op("Sub", {d.input(1), along_channels(d, d.input(3))});
  const auto dscale = d.op("Mul", {sum_of_channels(d, d.op("Mul", {dy, centred})), inverse});
  const auto doffset = sum_of_channels(d, dy);
  const auto dx = d.op("Mul", {dy, along_channels(d, d.op("Mul", {d.input(2), inverse}))});
  const auto nothing = d.constant(Tensor::zeros(DType::float32, {0}));
  return {dx, dscale, doffset, nothing, nothing};
}

OpDefiner with_batch_norm_attrs(OpDefiner op, int version, GradientRule rule) {
  if (version > 1) op.type("U", {DType::float32});
  return op.types(version > 1 ? kHalves | DTypeSet{DType::float32} : DTypeSet{DType::float32})
      .parameters(BatchNormVersion{version})
      .attr("epsilon", 1e-4)
      .choice("data_format", version == 3 ? "NHWC|NCHW|NDHWC|NCDHW" : "NHWC|NCHW", "NHWC")
      .flag("is_training", true)
      .never_fails()
      .gradient(rule, rule, rule, rule, rule);
}

void define_batch_norm(Registry& registry, std::string_view name, int version, std::string_view inputs,
                       std::string_view outputs) {
  const OpDefiner op = registry.define(
      name, "Normalises each channel by the batch's mean and variance in training, and otherwise by the given ones.");
  with_batch_norm_attrs(op.signature(inputs, outputs), version, batch_norm_gradient)
      .attr("exponential_avg_factor", 1.0)
      .shape(batch_norm_shape)
      .kernel(batch_norm_kernel)
      .decomposes(decompose_batch_norm);
}

void define_batch_norm_grad(Registry& registry, std::string_view name, int version, std::string_view inputs,
                            std::string_view outputs) {
  const OpDefiner op = registry.define(
      name, "The gradients of a batch normalisation's x, scale and offset, given the mean and variance that it used.");
  with_batch_norm_attrs(op.signature(inputs, outputs), version, batch_norm_grad_gradient)
      .shape(batch_norm_grad_shape)
      .kernel(batch_norm_grad_kernel)
      .decomposes(decompose_batch_norm_grad);
}

}  // namespace

void define_batch_norm_ops(Registry& registry) {
  define_batch_norm(registry, "FusedBatchNorm", 1, "x: T, scale: T, offset: T, mean: T, variance: T",
                    "y: T, batch_mean: T, batch_variance: T, reserve_space_1: T, reserve_space_2: T");
  define_batch_norm(registry, "FusedBatchNormV2", 2, "x: T, scale: U, offset: U, mean: U, variance: U",
                    "y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U");
  define_batch_norm(
      registry, "FusedBatchNormV3", 3, "x: T, scale: U, offset: U, mean: U, variance: U",
      "y: T, batch_mean: U, batch_variance: U, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U");

  define_batch_norm_grad(
      registry, "FusedBatchNormGrad", 1, "y_backprop: T, x: T, scale: T, reserve_space_1: T, reserve_space_2: T",
      "x_backprop: T, scale_backprop: T, offset_backprop: T, reserve_space_3: T, reserve_space_4: T");
  define_batch_norm_grad(
      registry, "FusedBatchNormGradV2", 2,
      "y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U",
      "x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_3: U, reserve_space_4: U");
  define_batch_norm_grad(
      registry, "FusedBatchNormGradV3", 3,
      "y_backprop: T, x: T, scale: float32, reserve_space_1: U, reserve_space_2: U, reserve_space_3: U",
      "x_backprop: T, scale_backprop: U, offset_backprop: U, reserve_space_4: U, reserve_space_5: U");
}

}  // namespace gradscope::ops
