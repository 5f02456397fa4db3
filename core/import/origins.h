#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// The forward node that Python named a gradient node after. Null if the name is not of that kind.
///
///     gradients/layer/MatMul_grad/MatMul_1   layer/MatMul, from tf.gradients
///     gradient_tape/layer/MatMul/MatMul_1    layer/MatMul, from a GradientTape
const Node* origin_by_name(const Graph& graph, const Node& node);

}  // namespace gradscope
