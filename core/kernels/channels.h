#pragma once

#include "core/base/tensor.h"

// These kernels work per channel, where a channel is one position along `axis`. Per-channel values are vectors.
namespace gradscope::kernels {

/// Adds one bias to each channel of `x`. `to` may share the buffer of `x`.
void add_to_channels(const Tensor& x, int64_t axis, const Tensor& bias, Tensor& to);
void sum_channels(const Tensor& x, int64_t axis, Tensor& sums);

struct LocalResponse {
  int64_t radius;
  float bias;
  float alpha;
  float beta;
};

/// y = x / (bias + alpha · Σ x²)^beta, in float32. The sum is over the last axis, `radius` places either way.
void normalize_locally(const Tensor& x, const LocalResponse& how, Tensor& y);

/// Computes each channel's mean and biased variance for batch normalisation. This function and those below take
/// float32.
void channel_moments(const Tensor& x, int64_t axis, Tensor& mean, Tensor& variance);

struct Normalization {
  int64_t axis;
  Tensor scale;
  Tensor mean;
  Tensor variance;
  float epsilon;
  /// Whether the mean and variance were computed from x, so that the gradient also flows through them.
  bool is_training;
};

/// y = scale · (x − mean) / √(variance + epsilon) + offset
void normalize(const Tensor& x, const Normalization& how, const Tensor& offset, Tensor& y);
void normalize_backward(const Tensor& x, const Normalization& how, const Tensor& dy, Tensor& dx, Tensor& dscale,
                        Tensor& doffset);

}  // namespace gradscope::kernels
