#include "core/training/default_output.h"

#include <algorithm>
#include <cctype>
#include <map>
#include <tuple>

#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

bool is_float_tensor(Output tensor) { return kFloats.contains(tensor.dtype()); }

bool is_named_loss(Output tensor) {
  const std::string name = lower_case(display_name(tensor));
  return name.find("loss") != std::string::npos || name.find("cost") != std::string::npos;
}

/// Whether a node's name marks it as part of a gradient. Some gradient nodes in TensorFlow files have no known origin.
bool is_named_gradient(const Node& node) {
  const std::string path = "/" + node.name;
  return path.find("/gradients/") != std::string::npos || path.find("/gradients_") != std::string::npos;
}

/// What a node's values are computed from.
struct Dependencies {
  bool follows_input = false;
  /// `follows_variable` and `follows_float_input` count only paths of floats, which a gradient could follow back.
  bool follows_variable = false;
  bool follows_float_input = false;
  bool follows_gradient = false;
  bool has_float_user = false;
};

std::map<const Node*, Dependencies> trace_dependencies(const Graph& graph) {
  std::map<const Node*, Dependencies> dependencies;
  for (const GradientCall& call : graph.gradient_calls()) {
    for (const Output result : call.results) dependencies[result.node].follows_gradient = true;
  }
  for (const Node* node : graph.nodes()) {
    const bool is_input = node->op.starts_with("Placeholder");
    Dependencies own{
        .follows_input = is_input,
        .follows_variable = declares_variable(*node) && is_trainable(*node),
        .follows_float_input = is_input,
        .follows_gradient = node->origin || dependencies[node].follows_gradient || is_named_gradient(*node)};
    for (const Output input : node->inputs) {
      const Dependencies& before = dependencies[input.node];
      const bool carries_gradient = kFloats.contains(gradient_spec(input).dtype);
      own.follows_input |= before.follows_input;
      own.follows_variable |= before.follows_variable && carries_gradient;
      own.follows_float_input |= before.follows_float_input && carries_gradient;
      own.follows_gradient |= before.follows_gradient;
    }
    if (!own.follows_gradient && !node->writes && !node->outputs.empty() && is_float_tensor(node->output())) {
      for (const Output input : node->inputs) dependencies[input.node].has_float_user = true;
    }
    dependencies[node] = own;
  }
  return dependencies;
}

}  // namespace

bool is_loss(Output tensor) { return is_float_tensor(tensor) && (tensor.shape().rank() == 0 || is_named_loss(tensor)); }

Output default_output(const Graph& graph) {
  Output declared;
  for (const NamedOutput& each : graph.model().outputs) {
    if (is_float_tensor(each.output) && (!declared || (is_loss(each.output) && !is_loss(declared))))
      declared = each.output;
  }
  std::map<const Node*, Dependencies> dependencies = trace_dependencies(graph);
  for (const GradientCall& call : graph.gradient_calls()) {
    if (call.ys.size() == 1 && is_loss(call.ys[0]) && !dependencies[call.ys[0].node].follows_gradient)
      return call.ys[0];
  }

  Output best;
  std::tuple<bool, bool, bool, bool, bool> best_rank;
  for (const Node* node : graph.nodes()) {
    const Dependencies& own = dependencies[node];
    if (node->outputs.empty() || node->inputs.empty() || node->writes || own.follows_gradient) continue;
    const Output tensor = node->output();
    if (!is_float_tensor(tensor) || !(own.follows_variable || own.follows_float_input)) continue;
    const std::tuple rank(own.follows_input, own.follows_variable, !own.has_float_user, is_named_loss(tensor),
                          tensor.shape().rank() == 0);
    if (!best || rank >= best_rank) std::tie(best, best_rank) = std::pair(tensor, rank);
  }
  // A loss that was added to a model is preferred to the model's own outputs.
  if (!declared) return best;
  return best && !is_loss(declared) && is_named_loss(best) ? best : declared;
}

}  // namespace gradscope
