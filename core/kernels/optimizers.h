#pragma once

#include "core/base/tensor.h"

// Each function applies one optimiser step in place. The variable, its state and its gradient have one float dtype.
namespace gradscope::kernels {

void descend(Tensor& variable, const Tensor& gradient, double rate);
/// Applies a sparse gradient, which is zero except for `rows` added at the int32 `offsets`. A negative offset skips a
/// row.
void descend_rows(Tensor& variable, const Tensor& offsets, const Tensor& rows, double rate);

struct Momentum {
  double rate;
  double decay;
  bool nesterov;
};
void descend(Tensor& variable, Tensor& velocity, const Tensor& gradient, const Momentum& settings);

struct Adam {
  /// The learning rate, already multiplied by the bias corrections.
  double rate;
  double beta1;
  double beta2;
  double epsilon;
  bool nesterov;
};
void descend(Tensor& variable, Tensor& mean, Tensor& mean_square, const Tensor& gradient, const Adam& settings);

}  // namespace gradscope::kernels
