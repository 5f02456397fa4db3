#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Whether a tensor looks like a loss already: a float scalar, or floats with "loss" or "cost" in their name.
bool is_loss(Output tensor);

/// Returns the tensor that a user most likely wants to differentiate: the graph's loss, or else its main float result.
/// It is never a part of a gradient, an optimiser or an initialiser. Returns none if the graph has no such tensor.
Output default_output(const Graph& graph);

}  // namespace gradscope
