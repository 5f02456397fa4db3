#pragma once

#include "core/base/tensor.h"

// For floats. Classes lie along the last axis, and a result may share the buffer of the logits.
namespace gradscope::kernels {

void softmax(const Tensor& logits, Tensor& probabilities);
void log_softmax(const Tensor& logits, Tensor& logarithms);

/// `labels` has the shape of `logits`, as has `excess`, which is their softmax less the labels.
void cross_entropy(const Tensor& logits, const Tensor& labels, Tensor& losses, Tensor& excess);
/// The same with one class, which must exist, for each row.
void sparse_cross_entropy(const Tensor& logits, const Dims& labels, Tensor& losses, Tensor& excess);

void half_sum_of_squares(const Tensor& from, Tensor& to);

}  // namespace gradscope::kernels
