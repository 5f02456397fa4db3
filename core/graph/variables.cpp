#include "core/graph/variables.h"

#include <unordered_set>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

/// What the nodes in an owner's bodies, at any depth, do with variables.
struct InnerUses {
  Nodes declarations;
  /// The variables that are written. Each is a param or capture of the owner, or is declared inside it.
  std::unordered_set<Output> written;

  void collect(const Body& outermost, const Body& body) {
    for (const Node* node : body.nodes) {
      if (declares_variable(*node)) declarations.push_back(node);
      for (const auto& inner : node->bodies) collect(outermost, *inner);
      for (size_t i = 0; node->writes && node->bodies.empty() && i < node->inputs.size(); ++i) {
        if (takes_variable(*node, i)) written.insert(source_around(outermost, node->inputs[i]));
      }
    }
  }

  static Output source_around(const Body& body, Output handle) {
    while (is_within(handle.node->inside, &body) && passed_from(handle)) handle = passed_from(handle);
    return handle;
  }
};

}  // namespace

bool is_ref(Output tensor) { return tensor.node->def && tensor.node->def->yields_ref(); }

bool is_variable(Output tensor) { return tensor.dtype() == DType::resource || is_ref(tensor); }

bool takes_variable(const Node& node, size_t input) {
  if (node.bodies.empty()) return node.def->takes_variable(node, input);
  if (input < first_operand(node)) return false;
  const bool is_capture = input >= first_capture(node);
  return is_variable(is_capture ? node.inputs[input] : node.bodies[0]->params[input - first_operand(node)]);
}

std::string variable_key(const Node& declaration) {
  const auto& shared_name = declaration.attr<std::string>("shared_name");
  // TensorFlow marks a variable that is shared with no other by this fixed name.
  const bool is_shared = !shared_name.empty() && shared_name != "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  return cat(declaration.attr<std::string>("container"), ":", is_shared ? shared_name : declaration.name);
}

std::vector<VariableUse> variables_used(const Node& node) {
  InnerUses inner;
  for (const auto& body : node.bodies) inner.collect(*body, *body);
  std::vector<VariableUse> uses;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!takes_variable(node, i)) continue;
    const bool is_written = node.bodies.empty() ? node.writes : inner.written.contains(node.inputs[i]);
    uses.push_back({.input = i, .is_written = is_written});
  }
  for (const Node* declaration : inner.declarations) {
    uses.push_back({.declaration = declaration, .is_written = inner.written.contains(declaration->output())});
  }
  return uses;
}

Output add_explicit_read(const Scope& scope, Output ref, const Outputs& inputs, const Nodes& control_inputs) {
  Nodes before = control_inputs;
  for (const Output input : inputs) before.push_back(input.node);
  std::erase_if(before, [&](const Node* node) { return node == ref.node || (!node->writes && !node->follows_write); });
  return scope.sub_scope("").with_control_dependencies(before).with_op_name("read").add_op("Identity", {ref}).output();
}

}  // namespace gradscope
