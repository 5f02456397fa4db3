#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Sets the `origin` of the gradient nodes that TensorFlow built, going by their names. An existing origin is kept.
///
///     gradients/layer/MatMul_grad/MatMul_1   layer/MatMul, from tf.gradients
///     gradient_tape/layer/ReluGrad           one of the nodes in `layer`, from a GradientTape
///
/// Nodes inside the gradient of a call, branch or loop are linked to nodes inside the forward call, branch or loop.
void link_gradient_nodes(Graph& graph);

}  // namespace gradscope
