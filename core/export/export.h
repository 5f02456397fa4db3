#pragma once

#include "core/export/frozen_variables.h"

namespace gradscope {

struct ExportedGraph {
  /// Holds all the nodes, and any functions and gradients that the graph's file did not already have. `producer` is 0
  /// if the graph came from a file, which then keeps its own version.
  GraphRecord record;
  /// These warn of nodes that TensorFlow would refuse or run differently.
  std::vector<Warning> warnings;
};

/// Turns a graph into the records of a GraphDef. Bodies become functions, which take their captures as arguments.
/// A tensor of a body that is used outside it becomes an extra output of the owner; see ExposedTensors.
/// With `values`, which `Session::variables` gives, the variables are written as constants; see FrozenVariables.
ExportedGraph export_graph(const Graph& graph, const std::optional<VariableValues>& values = std::nullopt);

}  // namespace gradscope
