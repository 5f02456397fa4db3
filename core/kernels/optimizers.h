#pragma once

#include "core/base/tensor.h"

// Each updates float tensors of one dtype and size in place.
namespace gradscope::kernels {

void descend(Tensor& variable, const Tensor& gradient, double rate);
/// For a gradient that is zeros with `rows` added in at `offsets`, which are int32, and negative to leave a row out.
void descend_rows(Tensor& variable, const Tensor& offsets, const Tensor& rows, double rate);

struct Momentum {
  double rate;
  double decay;
  bool nesterov;
};
void descend(Tensor& variable, Tensor& velocity, const Tensor& gradient, const Momentum& settings);

struct Adam {
  /// With the bias corrections folded in.
  double rate;
  double beta1;
  double beta2;
  double epsilon;
  bool nesterov;
};
void descend(Tensor& variable, Tensor& mean, Tensor& mean_square, const Tensor& gradient, const Adam& settings);

}  // namespace gradscope::kernels
