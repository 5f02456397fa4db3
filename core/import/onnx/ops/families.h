#pragma once

#include "core/import/onnx/translation.h"

// This file declares one table of ONNX ops for each family, and the helpers that several families share.
namespace gradscope::onnx {

OpTable elementwise_ops();
OpTable activation_ops();
OpTable reduction_ops();
OpTable shape_ops();
OpTable slice_ops();
OpTable indexing_ops();
OpTable linalg_ops();
OpTable convolution_ops();
OpTable pooling_ops();
OpTable resize_ops();
OpTable normalization_ops();
OpTable sampling_ops();
OpTable attention_ops();
OpTable signal_ops();
OpTable loss_ops();
OpTable recurrent_ops();
OpTable control_ops();
OpTable sequence_ops();
OpTable random_ops();

/// Applies an activation, named as ONNX's op for it is. Where alpha or beta is absent, that op's default is used.
Output activate(const Emitter& e, std::string_view name, Output x, std::optional<double> alpha = {},
                std::optional<double> beta = {});
/// Applies the activation that ONNX Runtime has fused into the node, if there is one.
Output fused_activation(Translation& t, Output x);
/// Multiplies like NumPy's matmul: a vector counts as a matrix with one row or column, which the result then lacks.
Output multiply_matrices(const Emitter& e, Output a, Output b);
/// Returns column − row for each position in the matrices of `x`, which is its distance above the main diagonal.
Output diagonal_numbers(const Emitter& e, Output x);
/// Returns the weight that cubic interpolation with the coefficient `a` gives to a neighbour at this distance.
Output cubic_weights(const Emitter& e, Output distance, double a);
/// Applies Softmax or LogSoftmax along any axis.
Output softmax_along(const Emitter& e, std::string_view op, Output x, int64_t axis);
/// Computes the Euclidean norm in such a way that its gradient at the origin is zero, as in PyTorch.
Output euclidean_norm(const Emitter& e, Output x, Operand axes, bool keeps_axes);
/// Pads with a value where `margins`, which has a row for each axis, is positive, and crops where it is negative.
Output pad_or_crop(const Emitter& e, Output x, Output margins, Output value = {});
/// Returns the coordinates of the elements that `indices` picks along one axis, in the form that GatherNd takes.
Output element_coordinates(const Emitter& e, Output data, Output indices, int64_t axis);
/// Cuts `x` into parts of the given sizes.
Outputs split_by_sizes(const Emitter& e, Output x, Output sizes, int64_t axis);
Output empty_list(const Emitter& e, DType dtype);
/// Stacks the items of a list. `item` is what is known of their dtype and shape.
Output stack_list(const Emitter& e, Output list, const Spec& item);

}  // namespace gradscope::onnx
