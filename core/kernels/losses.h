#pragma once

#include "core/base/tensor.h"

// These kernels take floats. Classes lie along the last axis, and a result may share the buffer of the logits.
namespace gradscope::kernels {

void softmax(const Tensor& logits, Tensor& probabilities);
void log_softmax(const Tensor& logits, Tensor& logarithms);

/// Computes each row's loss, and `excess = softmax(logits) − labels`. `labels` and `excess` have the shape of `logits`.
void cross_entropy(const Tensor& logits, const Tensor& labels, Tensor& losses, Tensor& excess);
/// Works like `cross_entropy`, but each row's label is one class number, which must be in range.
void sparse_cross_entropy(const Tensor& logits, const Dims& labels, Tensor& losses, Tensor& excess);

void half_sum_of_squares(const Tensor& from, Tensor& to);

}  // namespace gradscope::kernels
