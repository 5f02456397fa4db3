#include "core/autodiff/backprop.h"

#include <algorithm>
#include <queue>

#include "core/autodiff/nested_gradients.h"
#include "core/autodiff/replay.h"
#include "core/graph/backward.h"
#include "core/ops/gradient_tools.h"

namespace gradscope {

Spec gradient_spec(Output tensor) {
  const Spec& spec = tensor.spec();
  return spec.dtype == DType::resource ? Spec{.dtype = spec.held_dtype, .shape = spec.held_shape} : spec;
}

Output zero_gradient(const Scope& scope, Output tensor) {
  // Known sizes spare recording or replaying a tensor inside a body.
  const bool uses_sizes = tensor.node->is_enclosed() && kNumbers.contains(tensor.dtype()) && tensor.shape().is_known();
  if (tensor.dtype() != DType::resource && !uses_sizes) return scope.add_op("ZerosLike", {tensor}).output();
  const Output sizes = ops::shape_of(scope, tensor);
  return scope.add_op("Fill", {sizes, scope.constant(0, gradient_spec(tensor).dtype)}).output();
}

Backprop::Backprop(const GradientFlow& flow, const Scope& scope, const Body* body)
    : flow_(flow), scope_(scope), body_(body), first_new_id_(scope.graph().next_id()) {}

void Backprop::contribute(Output tensor, Output gradient) {
  contributions_[tensor].push_back(gradient);
  if (visits(*tensor.node)) seeded_.push_back(tensor.node);
}

Output Backprop::gradient(Output tensor) {
  const auto found = contributions_.find(tensor);
  if (found == contributions_.end()) return {};
  Outputs& parts = found->second;
  if (parts.size() > 1) parts = {scope_.for_gradient(*tensor.node, tensor).add_op("AddN", {parts}).output()};
  return parts.front();
}

/// For each node that the sweep will visit, how many inputs of other such nodes it feeds.
std::unordered_map<const Node*, size_t> Backprop::count_users() const {
  std::unordered_map<const Node*, size_t> users;
  Nodes waiting;
  for (const Node* node : seeded_) {
    if (users.try_emplace(node).second) waiting.push_back(node);
  }
  while (!waiting.empty()) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (!flow_.carries(node, i) || !visits(*node.inputs[i].node)) continue;
      const auto [entry, is_new] = users.try_emplace(node.inputs[i].node);
      ++entry->second;
      if (is_new) waiting.push_back(entry->first);
    }
  }
  return users;
}

void Backprop::run() {
  auto users = count_users();
  // The latest node first, so that the backward graph reads as the forward one in reverse.
  std::priority_queue<std::pair<uint32_t, const Node*>> ready;
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): the queue orders them.
  for (const auto& [node, count] : users) {
    if (count == 0) ready.emplace(node->id, node);
  }
  while (!ready.empty()) {
    const Node& node = *ready.top().second;
    ready.pop();
    users.erase(&node);
    differentiate(node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Node* producer = node.inputs[i].node;
      if (flow_.carries(node, i) && visits(*producer) && --users[producer] == 0) ready.emplace(producer->id, producer);
    }
  }
  if (users.empty()) return;
  const auto last = std::ranges::max_element(users, {}, [](const auto& entry) { return entry.first->id; });
  last->first->refuse(Code::invalid_argument, "it is on or behind a cycle that is not a loop, which has no gradient");
}

void Backprop::differentiate(const Node& node) {
  std::vector<size_t> wanted;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (flow_.carries(node, i)) wanted.push_back(i);
  }
  if (wanted.empty()) return;
  Outputs dys = node.all_outputs();
  for (Output& dy : dys) dy = gradient(dy);
  if (std::ranges::none_of(dys, &Output::node)) return;

  const Outputs nested = node.bodies.empty() ? Outputs() : nested_gradient(node, dys);
  const Scope scope = reading_as(node, dys, scope_);
  Backward backward(scope, node, std::move(dys));
  for (const size_t i : wanted) {
    const Output input = node.inputs[i];
    backward.wrt = i;
    backward.scope = scope.for_gradient(node, input);
    try {
      Output dx = nested.empty() ? node.def->gradient_rules[node.def->argument_of(node, i)](backward) : nested[i];
      if (!dx) continue;
      dx = scope_.visible(dx);
      if (node.def->broadcasts) dx = ops::unbroadcast(backward.scope, dx, node.inputs, i);
      conform(dx, input);
      contributions_[input].push_back(dx);
    } catch (const Error& error) {
      if (error.node() == node.shown().name || error.code() == Code::unimplemented) throw;
      node.refuse(error.code(), "its gradient could not be built: ", error.what());
    }
  }
}

Outputs Backprop::nested_gradient(const Node& owner, const Outputs& dys) const {
  check_replay_order(owner, dys);
  const Control control = owner.def->control;
  const Scope scope = scope_.for_gradient(owner, {});
  if (control == Control::loop) return loop_gradient(flow_, scope, owner, dys);
  if (control == Control::branch) return branch_gradient(flow_, scope, owner, dys);
  return call_gradient(flow_, scope, owner, dys);
}

/// Checks what a rule returned, and lends it what is known of the tensor's shape, which keeps later rules lean.
void Backprop::conform(Output gradient, Output tensor) const {
  const Spec wanted = gradient_spec(tensor);
  require((wanted.dtype == DType::unknown || gradient.dtype() == wanted.dtype) &&
              gradient.shape().compatible_with(wanted.shape),
          "the rule gave ", gradient.dtype(), gradient.shape(), " for '", tensor, "', which is ", wanted.dtype,
          wanted.shape);
  if (gradient.node->id < first_new_id_) return;
  Spec& known = scope_.graph().edit(*gradient.node).outputs[static_cast<size_t>(gradient.index)];
  known.shape = merge(known.shape, wanted.shape);
}

}  // namespace gradscope
