#include "core/import/origins.h"

#include <algorithm>

#include "core/graph/bodies.h"
#include "core/import/tape_origins.h"

namespace gradscope {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// Cuts a name before the last `_grad` or `_grad_2` that ends one of its scopes. Returns "" if there is no such scope.
std::string_view before_grad_suffix(std::string_view name) {
  constexpr std::string_view kSuffix = "_grad";
  for (size_t end = name.rfind(kSuffix); end != kNowhere && end > 0; end = name.rfind(kSuffix, end - 1)) {
    const size_t after = name.find_first_not_of("_0123456789", end + kSuffix.size());
    if (after != kNowhere && name[after] == '/') return name.substr(0, end);
  }
  return {};
}

/// Returns the node in `forward` that tf.gradients named this node after, or null.
const Node* origin_by_name(const Node& node, const Body* forward) {
  // The name starts with any number of the gradient's own scopes, so they are dropped one at a time.
  const std::string_view stem = before_grad_suffix(node.local_name());
  for (size_t slash = stem.find('/'); slash != kNowhere; slash = stem.find('/', slash + 1)) {
    if (const Node* found = node.graph->find(join_path(forward ? forward->path : "", stem.substr(slash + 1))))
      return found;
  }
  return nullptr;
}

/// Finds the forward call of a backward call. The gradient of a tf.function is a call of `__backward_f_2`, which takes
/// tensors that a call of `__forward_f_1` saved for it.
const Node* forward_call_of(const Node& node) {
  constexpr std::string_view kBackward = "__backward_";
  const std::string_view function = is_call(node) ? std::string_view(node.bodies[0]->function) : "";
  const size_t start = function.find(kBackward);
  if (start == kNowhere) return nullptr;
  const std::string_view numbered = function.substr(start + kBackward.size());
  const std::string_view stem = numbered.substr(0, numbered.find_last_not_of("_0123456789") + 1);
  const std::string wanted = cat("__forward_", stem);
  const Node* found = nullptr;
  for (const Output input : node.inputs) {
    if (is_call(*input.node) && input.node->bodies[0]->function.starts_with(wanted)) found = input.node;
  }
  return found;
}

/// Returns the only loop or branch of the same kind in `forward`, or null. Matching by name can fail because TensorFlow
/// renames a loop or branch that has the name of a function's result, while its gradient keeps the first name.
const Node* only_owner_like(const Node& node, const Body& forward) {
  if (node.bodies.empty() || is_call(node)) return nullptr;
  const auto is_alike = [&](const Node* other) {
    return !other->bodies.empty() && other->def->control == node.def->control;
  };
  return std::ranges::count_if(forward.nodes, is_alike) == 1 ? *std::ranges::find_if(forward.nodes, is_alike) : nullptr;
}

/// Sets the origins of `nodes` and of the nodes in their bodies. If `nodes` are the gradient of a body, `forward` is
/// that body, and otherwise it is null.
void link_nodes(Graph& graph, const Nodes& nodes, const Body* forward) {
  for (const Node* node : nodes) {
    const Node*& origin = graph.edit(*node).origin;
    if (!origin && forward) origin = origin_by_name(*node, forward);
    if (!origin) origin = origin_by_name(*node, node->inside);
    if (!origin) origin = forward_call_of(*node);
    if (!origin && forward) origin = only_owner_like(*node, *forward);
  }
  link_tape_nodes(graph, nodes);

  for (const Node* node : nodes) {
    if (!node->origin && forward) graph.edit(*node).origin = forward->owner;
    const bool mirrors = node->origin && node->origin->bodies.size() == node->bodies.size();
    for (size_t i = 0; i < node->bodies.size(); ++i) {
      link_nodes(graph, node->bodies[i]->nodes, mirrors ? node->origin->bodies[i].get() : nullptr);
    }
  }
}

}  // namespace

void link_gradient_nodes(Graph& graph) { link_nodes(graph, graph.nodes(), nullptr); }

}  // namespace gradscope
