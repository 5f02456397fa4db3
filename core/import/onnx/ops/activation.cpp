// This file translates the activation functions.
#include <array>
#include <cmath>
#include <numbers>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Computes x where x is positive, and alpha · (e^(x / stretch) − 1) elsewhere.
Output exponential_unit(const Emitter& e, Output x, double alpha, double stretch) {
  if (alpha == 1 && stretch == 1) return e.op("Elu", {x});
  const Output is_positive = e.op("Greater", {x, 0});
  // A large x would overflow in the side that is not taken, and make the gradient NaN.
  Output exponent = e.op("SelectV2", {is_positive, 0, x});
  if (stretch != 1) exponent = e.op("RealDiv", {exponent, stretch});
  return e.op("SelectV2", {is_positive, x, e.op("Mul", {e.op("Expm1", {exponent}), alpha})});
}

Output activation(Translation& t) {
  const auto given = [&](const char* name) {
    return t.attribute(name) ? std::optional(t.real(name, 0)) : std::nullopt;
  };
  const std::string_view name = t.variant();
  const bool has_beta = name == "HardSigmoid" || name == "Affine" || name == "ScaledTanh";
  const bool has_alpha = has_beta || name == "Elu" || name == "LeakyRelu" || name == "ThresholdedRelu";
  return activate(t, name, t.input(), has_alpha ? given("alpha") : std::nullopt,
                  has_beta ? given("beta") : std::nullopt);
}

Output celu(Translation& t) {
  const double alpha = t.real("alpha", 1);
  return exponential_unit(t, t.input(), alpha, alpha);
}

Output selu(Translation& t) {
  constexpr float kAlpha = 1.67326319F;
  constexpr float kGamma = 1.05070102F;
  const double alpha = t.real("alpha", kAlpha);
  const double gamma = t.real("gamma", kGamma);
  if (alpha == kAlpha && gamma == kGamma) return t.op("Selu", {t.input()});
  return t.op("Mul", {exponential_unit(t, t.input(), alpha, 1), gamma});
}

Output gelu(Translation& t) {
  // ONNX Runtime's BiasGelu and FastGelu may add a bias first.
  const Output x = t.has_input(1) ? t.op("AddV2", {t.input(), t.input(1)}) : t.input();
  Output curve;
  if (t.variant() != "tanh" && t.choice("approximate", "none|tanh") == "none") {
    curve = t.op("Erf", {t.op("Mul", {x, 1 / std::numbers::sqrt2})});
  } else {
    const Output cubic = t.op("Mul", {x, t.op("AddV2", {t.op("Mul", {t.op("Square", {x}), 0.044715}), 1})});
    curve = t.op("Tanh", {t.op("Mul", {cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi})});
  }
  return t.op("Mul", {t.op("Mul", {x, 0.5}), t.op("AddV2", {curve, 1})});
}

Output hard_swish(Translation& t) {
  return t.op("Mul", {t.input(), activate(t, "HardSigmoid", t.input(), 1.0 / 6, 0.5)});
}

Output mish(Translation& t) { return t.op("Mul", {t.input(), t.op("Tanh", {t.op("Softplus", {t.input()})})}); }

Output swish(Translation& t) {
  const double alpha = t.real("alpha", t.variant() == "QuickGelu" ? 1.702 : 1);
  return t.op("Mul", {t.input(), t.op("Sigmoid", {alpha == 1 ? t.input() : t.op("Mul", {t.input(), alpha})})});
}

Output parametric_relu(Translation& t) {
  const Output x = t.input();
  Output slope = t.input(1);
  // Before opset 7, a vector of slopes had one for each channel.
  if (t.opset() < 7 && slope.shape().rank() == 1 && rank_of(x) > 2) slope = t.along_axis(slope, 1, rank_of(x));
  return t.op("SelectV2", {t.op("Greater", {x, 0}), x, t.op("Mul", {x, slope})});
}

Output shrink(Translation& t) {
  const Output x = t.input();
  const Output shrunk = t.op("Sub", {x, t.op("Mul", {t.op("Sign", {x}), t.real("bias", 0)})});
  return t.op("SelectV2", {t.op("Greater", {t.op("Abs", {x}), t.real("lambd", 0.5)}), shrunk, 0});
}

Output along_one_axis(const Emitter& e, std::string_view op, Output x, int64_t axis) {
  if (op != "Hardmax") return softmax_along(e, op, x, axis);
  const Output depth = e.folded([&] { return e.cast(e.size_along(x, axis), DType::int32); });
  return e.op("OneHot", {e.op("ArgMax", {x, axis}), depth, e.constant(1, x.dtype()), 0}, "axis", axis_of(x, axis));
}

/// Translates Softmax, LogSoftmax and Hardmax. Before opset 13, they treated all the axes from `axis` on as one.
Output softmax(Translation& t) {
  const Output x = t.input();
  const int64_t axis = t.integer("axis", t.opset() < 13 ? 1 : -1);
  if (t.opset() >= 13 || axis == -1 || axis_of(x, axis) == x.shape().rank() - 1)
    return along_one_axis(t, t.variant(), x, axis);
  const Output rows = t.reshape_from(x, axis_of(x, axis), {-1});
  return t.op("Reshape", {along_one_axis(t, t.variant(), rows, -1), t.shape(x)});
}

}  // namespace

Output activate(const Emitter& e, std::string_view name, Output x, std::optional<double> alpha,
                std::optional<double> beta) {
  if (name == "Relu" || name == "Tanh" || name == "Sigmoid" || name == "Softplus" || name == "Softsign")
    return e.op(name, {x});
  if (name == "LeakyRelu") return e.op(name, {x}, {{"alpha", alpha.value_or(0.01)}});
  if (name == "Elu") return exponential_unit(e, x, alpha.value_or(1), 1);
  if (name == "ThresholdedRelu") return e.op("SelectV2", {e.op("Greater", {x, alpha.value_or(1)}), x, 0});
  if (name == "Affine") return e.op("AddV2", {e.op("Mul", {x, alpha.value_or(1)}), beta.value_or(0)});
  if (name == "ScaledTanh") return e.op("Mul", {e.op("Tanh", {e.op("Mul", {x, beta.value_or(1)})}), alpha.value_or(1)});
  if (name != "HardSigmoid") fail(Code::unimplemented, "gradscope does not have the activation '", name, "'");
  // Relu6 is used because, like PyTorch's hard sigmoid, it has a zero gradient at both corners.
  const double slope = 6 * alpha.value_or(0.2);
  const Output stretched = std::abs(slope - 1) < 1e-7 ? x : e.op("Mul", {x, slope});
  return e.op("RealDiv", {e.op("Relu6", {e.op("AddV2", {stretched, 6 * beta.value_or(0.5)})}), 6});
}

Output fused_activation(Translation& t, Output x) {
  if (t.variant() != "fused") return x;
  const std::string name = t.text("activation", "");
  const std::vector<float> listed = t.reals("activation_params");
  const auto parameter = [&](size_t index, const char* attribute) -> std::optional<double> {
    if (index < listed.size()) return listed[index];
    return t.attribute(attribute) ? std::optional(t.real(attribute, 0)) : std::nullopt;
  };
  if (name == "Clip" && listed.size() == 2) return t.op("ClipByValue", {x, double{listed[0]}, double{listed[1]}});
  return name.empty() ? x : activate(t, name, x, parameter(0, "activation_alpha"), parameter(1, "activation_beta"));
}

Output softmax_along(const Emitter& e, std::string_view op, Output x, int64_t axis) {
  return e.move_axis(e.op(op, {e.move_axis(x, axis, -1)}), -1, axis);
}

OpTable activation_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Affine", activation, "Affine"},
      {"Elu", activation, "Elu"},
      {"HardSigmoid", activation, "HardSigmoid"},
      {"LeakyRelu", activation, "LeakyRelu"},
      {"Relu", activation, "Relu"},
      {"ScaledTanh", activation, "ScaledTanh"},
      {"Sigmoid", activation, "Sigmoid"},
      {"Softplus", activation, "Softplus"},
      {"Softsign", activation, "Softsign"},
      {"Tanh", activation, "Tanh"},
      {"ThresholdedRelu", activation, "ThresholdedRelu"},
      {"Hardmax", softmax, "Hardmax"},
      {"LogSoftmax", softmax, "LogSoftmax"},
      {"Softmax", softmax, "Softmax"},
      {"Celu", celu},
      {"Gelu", gelu},
      {"HardSwish", hard_swish},
      {"Mish", mish},
      {"PRelu", parametric_relu},
      {"Selu", selu},
      {"Shrink", shrink},
      {"Swish", swish},
      {"com.microsoft.BiasGelu", gelu},
      {"com.microsoft.FastGelu", gelu, "tanh"},
      {"com.microsoft.Gelu", gelu},
      {"com.microsoft.QuickGelu", swish, "QuickGelu"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
