#include "core/kernels/channels.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/kernels/elementwise.h"
#include "core/kernels/reduce.h"

namespace gradscope::kernels {
namespace {

/// Sets each `to[i]` to `value(i)`. Without the pragma, a loop that works in place would not be vectorised.
template <class T>
[[gnu::always_inline]] inline void fill_each(T* to, size_t count, auto value) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) unroll(disable)
#endif
  for (size_t i = 0; i < count; ++i) to[i] = value(i);
}

template <class T, auto formula>
void binary_kernel(const void* const* in, void* out, size_t count, float /*parameter*/) {
  const auto* a = static_cast<const T*>(in[0]);
  const auto* b = static_cast<const T*>(in[1]);
  fill_each(static_cast<T*>(out), count, [=](size_t i) { return formula(a[i], b[i]); });
}

/// Integers are added as unsigned ones, which wrap.
template <class T>
constexpr ElementwiseKernel kAddKernel = binary_kernel<T, [](T a, T b) { return a + b; }>;
constexpr ElementwiseKernels kAddKernels{kAddKernel<float>, kAddKernel<double>, kAddKernel<uint32_t>,
                                         kAddKernel<uint64_t>};
constexpr ElementwiseKernel kSubtractKernel = binary_kernel<float, [](float a, float b) { return a - b; }>;
constexpr ElementwiseKernel kMultiplyKernel = binary_kernel<float, [](float a, float b) { return a * b; }>;

void apply_to(ElementwiseKernel function, std::initializer_list<Tensor> operands, Tensor& to) {
  apply_elementwise(function, operands, to, 0);
}

AxisSet all_axes_but(const Tensor& x, int64_t axis) {
  AxisSet axes;
  for (int64_t i = 0; i < x.rank(); ++i) axes[static_cast<size_t>(i)] = i != x.shape().axis(axis);
  return axes;
}

/// Reshapes a vector with one value per channel so that it broadcasts along `axis` of `x`.
[[gnu::noinline]] Tensor along(const Tensor& x, int64_t axis, const Tensor& values) {
  Dims dims(static_cast<size_t>(x.rank() - x.shape().axis(axis)), 1);
  dims[0] = values.size();
  return values.reshaped(dims);
}

/// Computes `(x − mean) · gain + offset`, where the last three have one value for each channel.
[[gnu::noinline]] void scale_centred(const Tensor& x, const Normalization& how, const Tensor& gain,
                                     const Tensor& offset, Tensor& y) {
  const auto channels = static_cast<size_t>(gain.size());
  const auto plane = static_cast<size_t>(x.shape().slice(x.shape().axis(how.axis) + 1).size());
  const auto* m = how.mean.data<float>();
  const auto* g = gain.data<float>();
  const auto* o = offset.data<float>();
  for (size_t start = 0, channel = 0; std::cmp_less(start, x.size()); start += plane == 1 ? channels : plane) {
    const float* from = x.data<float>() + start;
    float* to = y.mutable_data<float>() + start;
    if (plane == 1) {
      fill_each(to, channels, [=](size_t i) { return ((from[i] - m[i]) * g[i]) + o[i]; });
      continue;
    }
    fill_each(to, plane, [from, mean = m[channel], factor = g[channel], shift = o[channel]](size_t i) {
      return ((from[i] - mean) * factor) + shift;
    });
    channel = (channel + 1) % channels;
  }
}

float inverse_deviation(const Normalization& how, int64_t channel) {
  return 1 / std::sqrt(how.variance.data<float>()[channel] + how.epsilon);
}

/// Returns scale / √(variance + epsilon) for each channel, which is the factor that multiplies x − mean.
Tensor gains(const Normalization& how) {
  Tensor gain = how.scale.clone();
  for (int64_t i = 0; i < gain.size(); ++i) gain.mutable_data<float>()[i] *= inverse_deviation(how, i);
  return gain;
}

}  // namespace

void add_to_channels(const Tensor& x, int64_t axis, const Tensor& bias, Tensor& to) {
  apply_to(kAddKernels[x.dtype()], {x, along(x, axis, bias)}, to);
}

void sum_channels(const Tensor& x, int64_t axis, Tensor& sums) {
  reduce(Reduction::sum, x, all_axes_but(x, axis), sums);
}

void normalize_locally(const Tensor& x, const LocalResponse& how, Tensor& y) {
  const int64_t channels = x.dim(-1);
  const int64_t radius = std::min(how.radius, channels);
  for (int64_t start = 0; start < x.size(); start += channels) {
    const float* pixel = x.data<float>() + start;
    for (int64_t i = 0; i < channels; ++i) {
      const float* first = pixel + std::max<int64_t>(i - radius, 0);
      // The square of a float32 can overflow where the result does not.
      const double squares = std::accumulate(first, pixel + std::min(i + radius + 1, channels), 0.0,
                                             [](double sum, double value) { return sum + (value * value); });
      const double gain = std::pow(how.bias + (how.alpha * squares), -double{how.beta});
      y.mutable_data<float>()[start + i] = static_cast<float>(pixel[i] * gain);
    }
  }
}

void channel_moments(const Tensor& x, int64_t axis, Tensor& mean, Tensor& variance) {
  average(x, all_axes_but(x, axis), mean);
  Tensor squares(x.dtype(), x.shape());
  apply_to(kSubtractKernel, {x, along(x, axis, mean)}, squares);
  apply_to(kMultiplyKernel, {squares, squares}, squares);
  average(squares, all_axes_but(x, axis), variance);
}

void normalize(const Tensor& x, const Normalization& how, const Tensor& offset, Tensor& y) {
  scale_centred(x, how, gains(how), offset, y);
}

void normalize_backward(const Tensor& x, const Normalization& how, const Tensor& dy, Tensor& dx, Tensor& dscale,
                        Tensor& doffset) {
  apply_to(kSubtractKernel, {x, along(x, how.axis, how.mean)}, dx);
  apply_to(kMultiplyKernel, {dy, dx}, dx);
  sum_channels(dx, how.axis, dscale);
  sum_channels(dy, how.axis, doffset);
  if (x.size() == 0) return;

  // In training, part of dy comes back through the mean and variance: a linear function of x − mean.
  Tensor slope(x.dtype(), dscale.shape());
  Tensor intercept(x.dtype(), dscale.shape());
  const int64_t count = x.size() / dscale.size();
  for (int64_t i = 0; i < dscale.size(); ++i) {
    const float inverse = inverse_deviation(how, i);
    dscale.mutable_data<float>()[i] *= inverse;
    slope.mutable_data<float>()[i] = dscale.data<float>()[i] * inverse / static_cast<float>(count);
    intercept.mutable_data<float>()[i] = doffset.data<float>()[i] / static_cast<float>(count);
  }
  if (how.is_training) {
    scale_centred(x, how, slope, intercept, dx);
    apply_to(kSubtractKernel, {dy, dx}, dx);
  }
  apply_to(kMultiplyKernel, {how.is_training ? dx : dy, along(x, how.axis, gains(how))}, dx);
}

}  // namespace gradscope::kernels
