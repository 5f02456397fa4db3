#include "core/autodiff/backprop.h"

#include <algorithm>
#include <queue>
#include <utility>

#include "core/autodiff/body_gradients.h"
#include "core/graph/backward.h"
#include "core/graph/variables.h"
#include "core/ops/gradient_tools.h"

namespace gradscope {
namespace {

/// Returns a scope for a node's gradient, in which each VariableV2 input is replaced by the value that the node read.
/// No replacement is needed unless the node or its gradients follow a write.
Scope with_values_read(const Scope& scope, const Node& node, const Outputs& dys) {
  const auto follows_write = [](Output dy) { return dy && dy.node->follows_write; };
  if (std::ranges::none_of(node.inputs, is_ref) || node.is_enclosed()) return scope;
  if (!node.follows_write && std::ranges::none_of(dys, follows_write)) return scope;
  return scope.substituting([&node, reader = scope.for_gradient(node, {})](Output tensor) {
    const bool is_read = is_ref(tensor) && std::ranges::count(node.inputs, tensor) > 0;
    return is_read ? add_explicit_read(reader, tensor, node.inputs, node.control_inputs) : tensor;
  });
}

/// Calls `build`, and reports any error from it as an error of the forward node.
template <class Build>
void with_errors_blamed_on(const Node& node, Build build) {
  try {
    build();
  } catch (const Error& error) {
    if (error.node() == node.shown().name || error.code() == Code::unimplemented) throw;
    node.refuse(error.code(), "its gradient could not be built: ", error.what());
  }
}

}  // namespace

Output zero_gradient(const Scope& scope, Output tensor) {
  // If the shape is known, filling it with zeros avoids saving the value of a tensor inside a body.
  const bool uses_sizes = tensor.node->is_enclosed() && kNumbers.contains(tensor.dtype()) && tensor.shape().is_known();
  if (tensor.dtype() != DType::resource && !uses_sizes) return scope.add_op("ZerosLike", {tensor}).output();
  const Output sizes = ops::shape_of(scope, tensor);
  return scope.add_op("Fill", {sizes, scope.constant(0, gradient_spec(tensor).dtype)}).output();
}

Backprop::Backprop(const GradientJob& job, const Scope& scope, const Body* body)
    : job_(job), scope_(scope), body_(body), first_new_id_(scope.graph().next_id()) {}

void Backprop::add(Output tensor, Output gradient) {
  Outputs& parts = contributions_[tensor];
  if (const Node& owner = producer(tensor); parts.empty() && &owner != tensor.node) saved_[&owner].push_back(tensor);
  parts.push_back(gradient);
}

void Backprop::contribute(Output tensor, Output gradient) {
  add(tensor, gradient);
  if (visits(*tensor.node)) seeded_.push_back(&producer(tensor));
}

Output Backprop::gradient(Output tensor) {
  const auto sum = sums_.find(tensor);
  const auto found = contributions_.find(tensor);
  if (found == contributions_.end()) return sum == sums_.end() ? Output() : sum->second.total;
  const Scope scope = scope_.for_gradient(*tensor.node, tensor);
  Outputs& parts = found->second;
  if (sum != sums_.end()) {
    sum->second.add(scope, parts);
    contributions_.erase(found);
    return sum->second.total;
  }
  if (parts.size() > 1) parts = {scope.add_op("AddN", {parts}).output()};
  const bool is_own = visits(*tensor.node) && &producer(tensor) == tensor.node;
  if (is_own && recorded_.insert(tensor).second) job_.call.gradients.emplace_back(tensor, parts[0]);
  return parts[0];
}

/// Returns the tensors that a node gives a gradient to.
Outputs Backprop::receivers(const Node& node) const {
  Outputs tensors;
  for (const Output output : node.all_outputs()) {
    const Output source = passes_gradient_to(output);
    if (source && job_.flow.carries(output) && job_.flow.carries(source)) tensors.push_back(source);
  }
  if (!has_own_gradient(node)) return tensors;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (job_.flow.carries(node, i)) tensors.push_back(node.inputs[i]);
  }
  return tensors;
}

/// Counts, for each node that the sweep will visit, the gradients that it gets from other visited nodes.
std::unordered_map<const Node*, size_t> Backprop::count_users() const {
  std::unordered_map<const Node*, size_t> users;
  Nodes waiting;
  for (const Node* node : seeded_) {
    if (users.try_emplace(node).second) waiting.push_back(node);
  }
  while (!waiting.empty()) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    for (const Output receiver : receivers(node)) {
      if (!visits(*receiver.node)) continue;
      const auto [entry, is_new] = users.try_emplace(&producer(receiver));
      ++entry->second;
      if (is_new) waiting.push_back(entry->first);
    }
  }
  return users;
}

void Backprop::run() {
  auto users = count_users();
  // The newest ready node goes first, so that the backward graph reads as the forward one in reverse.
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
    for (const Output receiver : receivers(node)) {
      const Node* next = &producer(receiver);
      if (visits(*receiver.node) && --users[next] == 0) ready.emplace(next->id, next);
    }
  }
  if (users.empty()) return;
  const auto last = std::ranges::max_element(users, {}, [](const auto& entry) { return entry.first->id; });
  last->first->refuse(Code::invalid_argument, "it is on or behind a cycle that is not a loop, which has no gradient");
}

/// Returns the running sum of the outer tensor that `tensor` is, or is read from. Returns null if there is no such sum.
RunningSum* Backprop::running_sum_for(Output tensor) {
  while (!sums_.empty() && tensor) {
    if (const auto found = sums_.find(tensor); found != sums_.end()) return &found->second;
    const Node& node = *tensor.node;
    if (!visits(node)) break;
    const OpDef* rules = node.custom_gradient ? nullptr : gradient_rules_of(node);
    const bool only_reads =
        rules && (rules->name == "ReadVariableOp" || rules->name == "Identity") && rules == node.def;
    tensor = only_reads ? node.inputs[0] : passed_from(tensor);
  }
  return nullptr;
}

void Backprop::differentiate(const Node& node) {
  if (receivers(node).empty()) return;
  IncomingGradients incoming{.dys = node.all_outputs()};
  for (Output& dy : incoming.dys) dy = gradient(dy);
  for (const Output hidden : saved_[&node]) incoming.saved.emplace_back(hidden, gradient(hidden));
  for (const Output output : node.all_outputs()) {
    const Output source = passes_gradient_to(output);
    const Output dy = source ? std::exchange(incoming.dys[static_cast<size_t>(output.index)], {}) : Output();
    if (dy && job_.flow.carries(source)) add(source, dy);
  }
  if (std::ranges::none_of(incoming.dys, &Output::node) && incoming.saved.empty()) return;

  if (node.custom_gradient || !node.bodies.empty()) {
    with_errors_blamed_on(node, [&] { apply_body_gradient(node, std::move(incoming)); });
  } else {
    with_errors_blamed_on(node, [&] { apply_rules(node, incoming.dys); });
  }
}

void Backprop::apply_rules(const Node& node, const Outputs& dys) {
  const OpDef& rules = *gradient_rules_of(node);
  const Scope scope = with_values_read(scope_, node, dys);
  Backward backward(scope, node, dys);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!job_.flow.carries(node, i)) continue;
    const Output input = node.inputs[i];
    backward.wrt = i;
    backward.scope = scope.for_gradient(node, input);
    RunningSum* sum = i == 0 && rules.pick_rule && &rules == node.def ? running_sum_for(input) : nullptr;
    if (sum && sum->add_picked(backward)) continue;
    Output dx = rules.gradient_rules[rules.argument_of(node, i)](backward);
    if (dx) {
      dx = scope_.visible(dx);
      if (rules.broadcasts) dx = ops::unbroadcast(backward.scope, dx, node.inputs, i);
      check_and_refine_shape(dx, input);
      add(input, dx);
    }
    job_.call.contributions.push_back({&node, input, dx});
  }
}

void Backprop::apply_body_gradient(const Node& node, IncomingGradients incoming) {
  incoming.sums.resize(node.inputs.size());
  std::unordered_set<RunningSum*> given;
  for (size_t i = 0; !node.custom_gradient && i < node.inputs.size(); ++i) {
    RunningSum* sum =
        job_.flow.carries(node, i) && is_same_in_every_run(node, i) ? running_sum_for(node.inputs[i]) : nullptr;
    if (given.insert(sum).second) incoming.sums[i] = sum;
  }
  auto* build = copy_custom_gradient;
  if (!node.custom_gradient) build = node.def->control == Control::loop ? loop_gradient : branch_gradient;
  const Outputs dxs = build(job_, with_values_read(scope_, node, incoming.dys).for_gradient(node, {}), node, incoming);
  for (size_t i = 0; i < dxs.size(); ++i) {
    if (!dxs[i] || !job_.flow.carries(node, i)) continue;
    check_and_refine_shape(dxs[i], node.inputs[i]);
    if (node.custom_gradient) job_.call.contributions.push_back({&node, node.inputs[i], dxs[i]});
    if (incoming.sums[i]) {
      incoming.sums[i]->total = dxs[i];
    } else {
      add(node.inputs[i], dxs[i]);
    }
  }
}

/// Checks the dtype and shape of a gradient that a rule returned. A new gradient also takes on what is known of the
/// tensor's shape, so that later rules need fewer nodes.
void Backprop::check_and_refine_shape(Output gradient, Output tensor) const {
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
