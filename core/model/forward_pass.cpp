#include "core/model/forward_pass.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/graph/bodies.h"
#include "core/graph/export_notes.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

/// Lists nodes after their inputs. It keeps a stack of its own, since a model can be deeper than the call stack.
class TopologicalSort {
 public:
  void add(const Node& end) {
    if (!seen_.insert(&end).second) return;
    std::vector<std::pair<const Node*, size_t>> path{{&end, 0}};
    while (!path.empty()) {
      auto& [node, next_input] = path.back();
      if (next_input == node->inputs.size()) {
        order_.push_back(node);
        path.pop_back();
      } else if (const Node* source = computed_by(node->inputs[next_input++]).node; seen_.insert(source).second) {
        path.emplace_back(source, 0);
      }
    }
  }

  bool contains(const Node* node) const { return seen_.contains(node); }
  Nodes take() && { return std::move(order_); }

 private:
  std::unordered_set<const Node*> seen_;
  Nodes order_;
};

void add_in_order_of_creation(const Nodes& nodes, const TopologicalSort& needed, TopologicalSort& order) {
  for (const Node* node : nodes) {
    if (is_call(*node)) add_in_order_of_creation(node->bodies[0]->nodes, needed, order);
    if (needed.contains(node)) order.add(*node);
  }
}

bool is_of_backward_pass(const Node& node) {
  const std::string path = "/" + node.name;
  return node.origin || path.find("/gradients") != std::string::npos ||
         path.find("/gradient_tape") != std::string::npos;
}

}  // namespace

Output computed_by(Output tensor) {
  while (const Output inner = across_boundary(tensor)) tensor = inner;
  return tensor;
}

const Node* source_variable(Output tensor) {
  const Node* node = passed_source(computed_by(tensor)).node;
  if ((node->op == "ReadVariableOp" || node->op == "Identity") && node->unsupported.empty()) {
    node = passed_source(node->inputs[0]).node;
  }
  return declares_variable(*node) || noted_variable_name(*node) ? node : nullptr;
}

Nodes forward_pass(const Graph& graph, const Nodes& ends) {
  TopologicalSort needed;
  for (const Node* end : ends) {
    for (const Output output : end->all_outputs()) needed.add(*computed_by(output).node);
  }
  TopologicalSort order;
  add_in_order_of_creation(graph.nodes(), needed, order);
  return std::move(order).take();
}

Nodes unsupported_nodes_of_model(const Graph& graph) {
  const ModelInfo& model = graph.model();
  std::unordered_set<const Node*> seen;
  for (const NamedOutput& input : model.inputs) seen.insert(input.output.node);
  Nodes waiting = model.outputs.empty() ? guess_forward_ends(graph) : Nodes();
  if (model.outputs.empty() && waiting.empty()) waiting = graph.nodes();
  for (const NamedOutput& output : model.outputs) waiting.push_back(output.output.node);
  Nodes unsupported;
  while (!waiting.empty()) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    if (!node->unsupported.empty() && !node->replaces) unsupported.push_back(node);
    for (const Output input : node->inputs) waiting.push_back(input.node);
    std::ranges::copy(node->control_inputs, std::back_inserter(waiting));
    for (const auto& body : node->bodies) {
      for (const Output result : body->results) waiting.push_back(result.node);
      std::ranges::copy(model.outputs.empty() ? body->nodes : body->effects, std::back_inserter(waiting));
    }
  }
  std::ranges::sort(unsupported, {}, &Node::id);
  return unsupported;
}

bool is_data_source(const Node& node) {
  const bool gives_numbers = std::ranges::any_of(node.outputs, [](const Spec& output) {
    return output.dtype != DType::string && !kHandles.contains(output.dtype);
  });
  const bool is_reader = !node.def && !node.op.starts_with("Restore") && !node.op.starts_with("Random");
  return gives_numbers && (node.op == "Placeholder" || is_reader);
}

Nodes guess_forward_ends(const Graph& graph) {
  std::map<const Node*, Nodes> consumers;
  Nodes reached;
  for (const Node* node : forward_pass(graph, graph.nodes())) {
    for (const Output input : node->inputs) consumers[computed_by(input).node].push_back(node);
    if (is_data_source(*node) && !is_of_backward_pass(*node)) reached.push_back(node);
  }
  std::erase_if(reached, [&](const Node* source) { return !consumers.contains(source); });
  std::unordered_set<const Node*> seen(reached.begin(), reached.end());
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const Node* consumer : consumers[reached[next]]) {
      const bool is_update = consumer->def && consumer->def->effect == Effect::writes;
      if (!is_update && !is_of_backward_pass(*consumer) && seen.insert(consumer).second) reached.push_back(consumer);
    }
  }
  return reached;
}

}  // namespace gradscope
