#pragma once

#include <functional>
#include <map>

#include "core/graph/model_info.h"

namespace gradscope {

/// The names of the layers that a node lies in, the outermost first.
using LayerPath = std::vector<std::string>;

/// The facts that a file format's reader must supply for a model to be described.
struct ModelSource {
  NamedOutputs inputs;
  NamedOutputs outputs;
  /// This maps a variable's node to its author's name for it. A variable that is missing goes by its node's name.
  std::map<const Node*, std::string> variable_names;
  std::unordered_set<const Node*> frozen;
  /// Returns the layer path of each node of the forward pass.
  std::function<std::vector<LayerPath>(const Nodes& forward)> layer_paths;
};

/// Finds the variables that the outputs use and each layer's result, and records them as the graph's model.
void describe_model(Graph& graph, ModelSource source);

/// Hands out `name`, then `name@2`, `name@3`, and so on: a layer may be called twice, and two weights may share a name.
class RepeatedNames {
 public:
  std::string take(const std::string& name);

 private:
  std::map<std::string, int> counts_;
};

}  // namespace gradscope
