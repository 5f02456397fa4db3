#include <cmath>

#include "core/kernels/transcendental.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

constexpr float kDefaultLeak = 0.2F;
template <class T>
constexpr auto kSeluScale = static_cast<T>(1.0507009873554805);
/// How far below zero Selu levels off.
template <class T>
constexpr auto kSeluDepth = static_cast<T>(1.7580993408473769);

OpDefiner activation_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types = kFloats) {
  return registry.define(name, doc).signature("features: T", "activations: T").types(types).shape(same_shape);
}

/// Defines the gradient op of an activation. `inputs` names dy, and then the activation's input or its result.
OpDefiner activation_grad_op(Registry& registry, std::string_view name, std::string_view doc,
                             std::string_view inputs = "gradients: T, features: T") {
  return registry.define(name, doc).signature(inputs, "backprops: T").types(kFloats).shape(merged_shape);
}

template <const Builder<2>& Grad>
Output at_features(const Backward& b) {
  return Grad(b.scope, b.dy(), b.input());
}

/// Computes the gradient from the activation's result, which leaves its input free to be overwritten.
template <const Builder<2>& Grad>
Output at_activations(const Backward& b) {
  return Grad(b.scope, b.dy(), b.output());
}

template <const Builder<2>& Grad>
Output linear_in_first(const Backward& b) {
  return Grad(b.scope, b.dy(), b.input(1));
}

/// The gradient rule of both LeakyRelu and LeakyReluGrad, which have the features as their last input.
Output leaky_gradient(const Backward& b) {
  return leaky_relu_grad(b.scope, b.dy(), b.node().inputs.back(), {{"alpha", b.attr<float>("alpha")}});
}

/// Below zero, EluGrad and SeluGrad are gradients · (outputs + a constant); above, they ignore the outputs.
Output exponential_unit_curvature(const Backward& b) {
  const Output is_curved = less(b.scope, b.input(1), 0);
  return select_v2(b.scope, is_curved, chain(b, b.input(0)), 0);
}

void define_sigmoidal_ops(Registry& registry) {
  unary_op(registry, "Tanh", "The hyperbolic tangent of x.", kFloats)
      .activation({.low = -0.995, .high = 0.995})
      .kernel(kernels::kTanh)
      .gradient(from_result<tanh_grad>);

  result_grad_op(registry, "TanhGrad", "dy · (1 − y²), the gradient of y = Tanh(x).")
      .formula("$1 · (1 − $0²)")
      .kernel(for_floats([](auto y, auto dy) { return dy * (1 - (y * y)); }))
      .gradient([](const Backward& b) { return chain(b, b.input(1), mul(b.scope, b.input(0), -2)); }, linear_in_second);

  unary_op(registry, "Sigmoid", "1 / (1 + e⁻ˣ).", kFloats)
      .activation({.low = 0.0025, .high = 0.9975})
      .kernel(kernels::kSigmoid)
      .gradient(from_result<sigmoid_grad>);

  result_grad_op(registry, "SigmoidGrad", "dy · y · (1 − y), the gradient of y = Sigmoid(x).")
      .formula("$1 · $0 · (1 − $0)")
      .kernel(for_floats([](auto y, auto dy) { return dy * y * (1 - y); }))
      .gradient([](const Backward& b) { return mul(b.scope, chain(b, b.input(1), sub(b.scope, 0.5, b.input(0))), 2); },
                linear_in_second);

  activation_op(registry, "Softsign", "x / (1 + |x|).")
      .activation({.low = -0.9, .high = 0.9})
      .kernel(for_floats([](auto x) { return x / (1 + std::abs(x)); }))
      .gradient(at_features<softsign_grad>);

  activation_grad_op(registry, "SoftsignGrad", "dy / (1 + |x|)², the gradient of Softsign.")
      .formula("$0 / (1 + |$1|)²")
      .kernel(for_floats([](auto dy, auto x) { return dy / (1 + std::abs(x)) / (1 + std::abs(x)); }))
      .gradient(linear_in_first<softsign_grad>, [](const Backward& b) {  // ∂z/∂x = −2z · sign x / (1 + |x|)
        const Output numerator = mul(b.scope, sign(b.scope, b.input(1)), -2);
        const Output denominator = add_v2(b.scope, abs(b.scope, b.input(1)), 1);
        return chain(b, b.output(), real_div(b.scope, numerator, denominator));
      });
}

// These activations propagate NaN, since a NaN fails the test for the constant branch. The gradients of Relu and Relu6
// multiply by 0 or 1, so a NaN in dy propagates too.
void define_rectifiers(Registry& registry) {
  activation_op(registry, "Relu", "max(x, 0). Its gradient at 0 is 0.", kNumbers)
      .activation({.low = 0, .has_tails = false})
      .category(Category::clip)
      .kernel(for_numbers([](auto x) { return x <= 0 ? 0 : x; }))
      .gradient(at_activations<relu_grad>);

  activation_grad_op(registry, "ReluGrad", "dy · (x > 0), the gradient of Relu.")
      .formula("$0 · ($1 > 0)")
      .types(kNumbers)
      .kernel(for_numbers([]<class T>(T dy, T x) { return dy * (x > 0 ? T{1} : T{0}); }))
      .gradient(linear_in_first<relu_grad>, flat);

  activation_op(registry, "Relu6", "x, kept between 0 and 6. Its gradient at both is 0.", kNumbers)
      .activation({.low = 0, .high = 6, .has_tails = false})
      .category(Category::clip)
      .kernel(for_numbers([](auto x) {
        const auto capped = x > 6 ? 6 : x;
        return capped <= 0 ? 0 : capped;
      }))
      .gradient(at_activations<relu6_grad>);

  activation_grad_op(registry, "Relu6Grad", "dy · (0 < x < 6), the gradient of Relu6.")
      .formula("$0 · ($1 > 0) · ($1 < 6)")
      .types(kNumbers)
      .kernel(for_numbers([]<class T>(T dy, T x) { return dy * (x > 0 && x < 6 ? T{1} : T{0}); }))
      .gradient(linear_in_first<relu6_grad>, flat);

  activation_op(registry, "LeakyRelu", "x where it is positive, and alpha · x elsewhere.")
      .type("T", kFloats, DType::float32)
      .attr("alpha", kDefaultLeak)
      .kernel(for_floats_and_parameter([](auto x, Parameter alpha) { return x > 0 ? x : x * alpha.value; }), "alpha")
      .gradient(leaky_gradient);

  activation_grad_op(registry, "LeakyReluGrad", "dy where x is positive, and alpha · dy elsewhere.")
      .formula("$0 · select($1 > 0, 1, alpha)")
      .type("T", kFloats, DType::float32)
      .attr("alpha", kDefaultLeak)
      .kernel(for_floats_and_parameter([](auto dy, auto x, Parameter alpha) { return x > 0 ? dy : dy * alpha.value; }),
              "alpha")
      .gradient(leaky_gradient, flat);
}

void define_smooth_rectifiers(Registry& registry) {
  activation_op(registry, "Softplus", "ln(1 + eˣ), without overflow.")
      .activation({.low = 0.01})
      .kernel(for_floats([](auto x) { return (x > 0 ? x : 0) + std::log1p(std::exp(-std::abs(x))); }))
      .gradient(at_features<softplus_grad>);

  activation_grad_op(registry, "SoftplusGrad", "dy · Sigmoid(x), the gradient of Softplus.")
      .formula("$0 · sigmoid($1)")
      .kernel(for_floats([](auto dy, auto x) { return dy / (1 + std::exp(-x)); }))
      .gradient(linear_in_first<softplus_grad>, [](const Backward& b) {
        const Output slope = sigmoid(b.scope, b.input(1));
        return sigmoid_grad(b.scope, slope, chain(b, b.input(0)));
      });

  activation_op(registry, "Elu", "eˣ − 1 where x is negative, and x elsewhere.")
      .activation({.low = -0.99})
      .kernel(for_floats([](auto x) { return x < 0 ? std::expm1(x) : x; }))
      .gradient(at_activations<elu_grad>);

  activation_grad_op(registry, "EluGrad", "The gradient of Elu, from its result.", "gradients: T, outputs: T")
      .formula("$0 · select($1 < 0, $1 + 1, 1)")
      .kernel(for_floats([](auto dy, auto y) { return y < 0 ? dy * (y + 1) : dy; }))
      .gradient(linear_in_first<elu_grad>, exponential_unit_curvature);

  activation_op(registry, "Selu", "Elu, with each side scaled so as to keep a mean of 0 and a variance of 1.")
      .activation({.low = -1.74})
      .kernel(for_floats([]<class T>(T x) { return x < 0 ? kSeluDepth<T> * std::expm1(x) : kSeluScale<T> * x; }))
      .gradient(at_activations<selu_grad>);

  activation_grad_op(registry, "SeluGrad", "The gradient of Selu, from its result.", "gradients: T, outputs: T")
      .formula("$0 · select($1 < 0, $1 + 1.758099, 1.050701)")
      .kernel(for_floats([]<class T>(T dy, T y) { return dy * (y < 0 ? y + kSeluDepth<T> : kSeluScale<T>); }))
      .gradient(linear_in_first<selu_grad>, exponential_unit_curvature);
}

}  // namespace

void define_activation_ops(Registry& registry) {
  define_sigmoidal_ops(registry);
  define_rectifiers(registry);
  define_smooth_rectifiers(registry);
}

}  // namespace gradscope::ops
