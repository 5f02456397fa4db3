// The gradient op is differentiated as a function of all its inputs, the saved mean and variance among them. Their
// gradients then go on through the forward op's reserve spaces, so every order is exact. The rules work in float32, as
// the statistics do, even where x has half precision.
#include "core/ops/nn/batch_norm_gradients.h"

#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/nn/channels.h"
#include "core/ops/nn/nn.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {
namespace {

/// Adds two tensors, either of which may be missing and then counts as zero.
Output add_present(const Scope& s, Output a, Output b) {
  if (!a || !b) return a ? a : b;
  return add_v2(s, a, b);
}

Output dy_if_any(const Backward& b, size_t output) { return b.has_dy(output) ? b.dy(output) : Output{}; }

/// Reshapes a vector with one value per channel so that it broadcasts with x.
Output per_channel(const Backward& b, Output vector) {
  if (channel_axis(b.node()) == -1) return vector;
  Dims dims(b.attr<std::string>("data_format").size() - 1, 1);
  dims[0] = -1;
  return reshape(b.scope, vector, dims);
}

Output scale_channels(const Backward& b, Output x, Output vector) { return mul(b.scope, x, per_channel(b, vector)); }

Output channel_sums(const Backward& b, Output x) {
  const auto& format = b.attr<std::string>("data_format");
  Dims axes;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != 'C') axes.push_back(static_cast<int64_t>(i));
  }
  return sum(b.scope, x, axes);
}

/// The number of elements in a channel.
Output channel_size(const Backward& b) {
  const Output y = b.output();
  const DType dtype = b.output(1).dtype();
  if (y.shape().size() > 0) return b.scope.constant(y.shape().size() / y.shape()[channel_axis(b.node())], dtype);
  const Output elements = cast(b.scope, size(b.scope, y), dtype);
  return real_div(b.scope, elements, cast(b.scope, size(b.scope, b.output(1)), dtype));
}

/// Returns 1 / √(variance + epsilon). The forward op and the gradient op both take the variance as input 4.
Output inverse_deviation(const Backward& b) {
  return rsqrt(b.scope, add_v2(b.scope, b.input(4), double{b.attr<float>("epsilon")}));
}

/// The gradients of x, scale and offset through y.
Outputs through_y(const Backward& b) {
  const bool is_training = b.attr<bool>("is_training");
  const Output mean = is_training ? b.output(3) : b.input(3);
  const Output variance = is_training ? b.output(4) : b.input(4);
  const Attrs attrs = b.node().copy_attrs({"epsilon", "data_format", "is_training"});
  const int version = parameters_of<BatchNormVersion>(b.node()).number;
  if (version == 3) {
    return fused_batch_norm_grad_v3(b.scope, b.dy(), b.input(0), b.input(1), mean, variance, b.output(5), attrs);
  }
  const auto& grad = version == 1 ? fused_batch_norm_grad : fused_batch_norm_grad_v2;
  return grad(b.scope, b.dy(), b.input(0), b.input(1), mean, variance, attrs);
}

// In training: dx = (dmean + 2 · dvariance · (x − mean)) / n
Output x_through_moments(const Backward& b) {
  const Scope& s = b.scope;
  const double factor = b.attr<float>("exponential_avg_factor");
  Output dmean = dy_if_any(b, 3);
  Output dvariance = dy_if_any(b, 4);
  if (b.has_dy(1)) dmean = add_present(s, dmean, mul(s, b.dy(1), factor));
  if (!dmean && !dvariance && !b.has_dy(2)) return {};

  const Output n = channel_size(b);
  if (b.has_dy(2)) {
    const Output bessel = real_div(s, n, maximum(s, sub(s, n, 1), 1));
    dvariance = add_present(s, dvariance, mul(s, b.dy(2), mul(s, bessel, factor)));
  }
  const Output x = at_least_float32(s, b.input());
  Output dx;
  if (dvariance) {
    const Output centred = sub(s, x, per_channel(b, b.output(3)));
    dx = scale_channels(b, centred, mul(s, dvariance, 2));
  } else {
    dx = zeros_like(s, x);
  }
  if (dmean) dx = add_v2(s, dx, per_channel(b, dmean));
  return cast_like(s, real_div(s, dx, n), b.input());
}

/// The gradient of the mean or variance that the op is given.
Output given_moment_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const size_t running = b.wrt - 2;
  if (b.attr<bool>("is_training")) {
    const double kept = 1 - b.attr<float>("exponential_avg_factor");
    return kept != 0 && b.has_dy(running) ? mul(s, b.dy(running), kept) : Output{};
  }
  const Output passed_through = add_present(s, dy_if_any(b, running), dy_if_any(b, b.wrt));
  if (!b.has_dy(0)) return passed_through;
  // With r = 1 / √(variance + epsilon): dmean = −scale · r · doffset and dvariance = −½ · scale · r² · dscale
  const Outputs& gradients = b.once(through_y);
  const Output r = widened(s, inverse_deviation(b));
  const Output gain = mul(s, widened(s, b.input(1)), r);
  const Output sums = widened(s, gradients[b.wrt == 3 ? 2 : 1]);
  const Output rest = b.wrt == 3 ? neg(s, sums) : mul(s, mul(s, r, sums), -0.5);
  return add_present(s, passed_through, cast_like(s, mul(s, gain, rest), b.input(b.wrt)));
}

}  // namespace

Output batch_norm_gradient(const Backward& b) {
  if (b.wrt >= 3) return given_moment_gradient(b);
  const Output dx = b.has_dy(0) ? b.once(through_y)[b.wrt] : Output{};
  return b.wrt == 0 && b.attr<bool>("is_training") ? add_present(b.scope, dx, x_through_moments(b)) : dx;
}

// Let g = y_backprop, r = 1 / √(variance + epsilon), h = (x − mean) · r and gain = scale · r. The gradient op's outputs
// 1 and 2 are S = Σ g · h and O = Σ g. Its output 0 is gain · g, minus gain · (O + h · S) / n in training.
Output batch_norm_grad_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const bool is_training = b.attr<bool>("is_training");
  const Output g = at_least_float32(s, b.input(0));
  const Output dy = at_least_float32(s, b.dy(0));
  const Output r = inverse_deviation(b);
  const auto gain = [&] { return mul(s, b.input(2), r); };
  const auto h = [&] {
    const Output x = at_least_float32(s, b.input(1));
    return scale_channels(b, sub(s, x, per_channel(b, b.input(3))), r);
  };
  const auto over_n = [&](Output sums) { return real_div(s, sums, channel_size(b)); };
  // In training, output 0 depends on S and O. This returns the gradient of S (1) or O (2) by that path, over −gain.
  const auto taken = [&](int output) { return over_n(channel_sums(b, output == 1 ? mul(s, dy, h()) : dy)); };
  // The gradient of S or O, counting its use inside the op.
  const auto dsum = [&](int output) {
    const Output direct = b.dy(static_cast<size_t>(output));
    if (!is_training) return direct;
    const Output part = taken(output);
    return sub(s, direct, mul(s, gain(), part));
  };
  const auto dgain = [&] {
    Output total = channel_sums(b, mul(s, dy, g));
    for (int i = 1; is_training && i <= 2; ++i) total = sub(s, total, mul(s, b.output(i), taken(i)));
    return total;
  };

  if (b.wrt == 2) return mul(s, r, dgain());
  if (b.wrt == 0) {
    const Output normalised = h();
    Output dg = scale_channels(b, normalised, dsum(1));
    dg = add_v2(s, dg, per_channel(b, dsum(2)));
    return cast_like(s, add_v2(s, dg, scale_channels(b, dy, gain())), b.input(0));
  }
  Output dh = scale_channels(b, g, dsum(1));
  if (is_training) dh = sub(s, dh, scale_channels(b, dy, over_n(mul(s, gain(), b.output(1)))));
  if (b.wrt == 1) return cast_like(s, scale_channels(b, dh, r), b.input(1));
  if (b.wrt == 3) return neg(s, mul(s, r, channel_sums(b, dh)));
  // dvariance = −½ · r² · (gain · dgain + Σ dh · h)
  const Output through_h = channel_sums(b, mul(s, dh, h()));
  const Output of_gain = dgain();
  const Output both = add_v2(s, through_h, mul(s, gain(), of_gain));
  return mul(s, both, mul(s, square(s, r), -0.5));
}

}  // namespace gradscope::ops
