#pragma once

#include "core/graph/graph.h"

namespace gradscope {

/// Returns the tensor that really computes `tensor`, looking through the results and params of calls.
Output computed_by(Output tensor);

/// Returns the variable that a tensor is or is read from, or the constant that an export wrote for a variable. Returns
/// null for any other tensor.
const Node* source_variable(Output tensor);

/// Returns `ends` and the nodes whose values they need, with calls replaced by the nodes inside them. Each node comes
/// after its inputs, and otherwise in the order in which the author made them.
Nodes forward_pass(const Graph& graph, const Nodes& ends);

/// Guesses the forward pass of a file without a signature. Returns the nodes that depend on its data, except for
/// gradients and updates.
Nodes guess_forward_ends(const Graph& graph);

/// Returns the nodes between the model's inputs and outputs that cannot run. If the model declares no outputs, the
/// nodes that its data passes through are searched instead.
Nodes unsupported_nodes_of_model(const Graph& graph);

/// Whether data comes into the graph here: a placeholder, or a reader that gradscope cannot run.
bool is_data_source(const Node& node);

}  // namespace gradscope
