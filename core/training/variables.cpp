#include "core/training/variables.h"

#include "core/ops/source/source.h"
#include "core/ops/variable/variable.h"

namespace gradscope {

Output variable(const Scope& scope, std::string_view name, const Input& initial, VariableKind kind) {
  Graph::Transaction transaction(scope.graph());
  const auto [parts, last] = scope.with_no_control_dependencies().composite_op_scopes(name);
  const Output value = initial.value() ? parts.with_op_name("initial_value").constant(*initial.value())
                                       : parts.to_output(initial, DType::unknown);
  const bool is_ref = kind == VariableKind::ref;
  // TensorFlow tells resource variables apart by this attribute alone.
  const Output made = is_ref ? ops::variable_v2(last, value.dtype(), value.shape())
                             : ops::var_handle_op(last, value.dtype(), value.shape(), {{"shared_name", parts.path()}});
  parts.with_op_name("Assign").add_op(is_ref ? "Assign" : "AssignVariableOp", {made, value});
  transaction.commit();
  return made;
}

Outputs variables_of(const Graph& graph) {
  Outputs variables;
  for (const Node* node : graph.nodes()) {
    if (declares_variable(*node)) variables.push_back(node->output());
  }
  return variables;
}

const Node* initializer_of(Output variable) {
  for (const char* suffix : {"/Assign", "/AssignVariableOp"}) {
    const Node* node = variable.node->graph->find(variable.node->name + suffix);
    if (node && node->op.starts_with("Assign") && node->inputs.size() == 2 && node->inputs[0] == variable) return node;
  }
  return nullptr;
}

const Node& initialize_variables(const Scope& scope) {
  Nodes initializers;
  for (const Output each : variables_of(scope.graph())) {
    if (const Node* initializer = initializer_of(each)) initializers.push_back(initializer);
  }
  Graph::Transaction transaction(scope.graph());
  const Node* all = ops::no_op(scope.composite_op_scopes("init").last.with_control_dependencies(initializers));
  transaction.commit();
  return *all;
}

}  // namespace gradscope
