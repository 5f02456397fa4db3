#include "core/autodiff/replay.h"

#include <algorithm>
#include <unordered_set>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

constexpr const char* kCannotReplay = "its gradient has to compute its body again, but '";

/// The variables among a node's inputs that pass a test.
std::unordered_set<Output> variables_where(const Node& node, bool (*test)(const Node&, size_t)) {
  std::unordered_set<Output> variables;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (test(node, i)) variables.insert(handle_source(node.inputs[i]));
  }
  return variables;
}

void check_replayable(const Node& node, const Node& owner, const std::unordered_set<Output>& written) {
  if (node.def && node.def->effect == Effect::random) {
    owner.refuse(Code::unimplemented, kCannotReplay, node.shown().name, "' draws random numbers, which would differ. ",
                 "Draw them outside, and use them inside");
  }
  for (const Output input : node.bodies.empty() ? node.inputs : Outputs()) {
    if (!is_variable(input) || !written.contains(handle_source(input))) continue;
    owner.refuse(Code::unimplemented, kCannotReplay, node.shown().name, "' uses the variable '", handle_source(input),
                 "', which the body writes. Carry that value as a loop variable or a result instead");
  }
}

/// Adds the nodes that `waiting` are or come after, as far as any follows a write. Returns the new writes among them.
Nodes visit_writes(Nodes waiting, std::unordered_set<const Node*>& visited) {
  Nodes writes;
  while (!waiting.empty()) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    if ((!node.writes && !node.follows_write) || !visited.insert(&node).second) continue;
    if (node.writes) writes.push_back(&node);
    for (const Output input : node.inputs) waiting.push_back(input.node);
    waiting.insert(waiting.end(), node.control_inputs.begin(), node.control_inputs.end());
  }
  return writes;
}

}  // namespace

Cloner replayer(const Scope& scope, const Node& owner, const Body& body) {
  auto place = [&owner, written = variables_where(owner, writes_input)](const Scope& around, const Node& original) {
    check_replayable(original, owner, written);
    return around.for_gradient(original, {});
  };
  return {scope, [&body](const Node& node) { return node.inside == &body; }, {.place = std::move(place)}};
}

void check_replay_order(const Node& owner, const Outputs& dys) {
  Nodes producers;
  for (const Output dy : dys) {
    if (dy && dy.node->follows_write) producers.push_back(dy.node);
  }
  if (producers.empty()) return;
  std::unordered_set<const Node*> visited;
  visit_writes({&owner}, visited);
  // A variable that the owner itself writes is refused only if the replay turns out to need it.
  const auto used = variables_where(
      owner, [](const Node& node, size_t input) { return takes_variable(node, input) && !writes_input(node, input); });
  for (const Node* write : visit_writes(producers, visited)) {
    for (const Output variable : variables_where(*write, writes_input)) {
      if (!used.contains(variable)) continue;
      owner.refuse(Code::unimplemented, kCannotReplay, write->shown().name, "' changes the variable '", variable,
                   "' before that. Read the variable outside, and use its value inside");
    }
  }
}

Scope reading_as(const Node& node, const Outputs& dys, const Scope& scope) {
  const auto follows_write = [](Output dy) { return dy && dy.node->follows_write; };
  if (node.is_enclosed() || (!node.follows_write && std::ranges::none_of(dys, follows_write))) return scope;
  const Scope reader = scope.for_gradient(node, {}).with_control_dependencies(writes_before(node));
  return scope.substituting([&node, reader](Output tensor) {
    const bool is_read =
        tensor.dtype() != DType::resource && is_variable(tensor) && std::ranges::count(node.inputs, tensor) > 0;
    return is_read ? reader.add_op("Identity", {tensor}).output() : tensor;
  });
}

Nodes writes_before(const Node& owner) {
  Nodes sources = owner.control_inputs;
  for (const Output input : owner.inputs) sources.push_back(input.node);
  // Inside another body the replay around this one has seen to it.
  std::erase_if(sources,
                [](const Node* node) { return (!node->writes && !node->follows_write) || node->is_enclosed(); });
  return sources;
}

}  // namespace gradscope
