#include "core/import/functionalize.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "core/graph/bodies.h"
#include "core/graph/cloner.h"
#include "core/graph/infer.h"

namespace gradscope {
namespace {

Cloner replacing_cloner(const Scope& into, Cloner::Region region) {
  const auto place = [](const Scope& around, const Node& original) {
    around.graph().edit(original).is_replaced = true;
    return around.with_device(original.device);
  };
  return {into, std::move(region), {.place = place, .replaces_original = true}};
}

CompositeScopes scopes_beside(Graph& graph, const Node& node, std::string_view name) {
  const size_t slash = node.name.rfind('/');
  const std::string path = slash == std::string::npos ? "" : node.name.substr(0, slash);
  const Scope beside = graph.root().at_path(path);
  // The new node is named after the file's scope, so that the names of its gradient nodes mention that scope.
  const std::string_view last = std::string_view(path).substr(path.rfind('/') + 1);
  return beside.composite_op_scopes(is_legal_name(last) ? last : name);
}

const Node& add_unlisted(const Scope& scope, std::string_view op, const Node& original, Outputs operands,
                         Bodies bodies) {
  const Node& owner = add_owner(scope.with_device(original.device), op, std::move(operands), std::move(bodies));
  scope.graph().edit(owner).replaces = &original;
  scope.graph().unlist_last();
  return owner;
}

void pass_results_through(Graph& graph, const Node& file_node, const Outputs& results) {
  Node& node = graph.edit(file_node);
  node.def = &graph.ops().get("IdentityN");
  node.unsupported.clear();
  node.inputs = results;
  node.control_inputs.clear();
  node.outputs.clear();
  for (const Output result : results) node.outputs.push_back(result.spec());
  note_order_after_writes(node);
}

/// Finds the loop variables that can be computed, so that an unsupported one does not disable the whole loop. A typical
/// unsupported variable is a stack that only the file's own gradient loop reads.
class RunnableVariables {
 public:
  explicit RunnableVariables(const Frame& frame) : boundary_(frame.enters.begin(), frame.enters.end()) {
    for (const Frame::Variable& variable : frame.variables) {
      for (const Node* node : {variable.merge, variable.switch_node}) {
        if (node) variable_at_[node] = &variable;
      }
    }
    condition_ = frame.condition;
  }

  Nodes frame_nodes() const {
    Nodes nodes(boundary_.begin(), boundary_.end());
    nodes.push_back(condition_);
    for (const auto& [node, variable] : variable_at_) nodes.insert(nodes.end(), {node, variable->next});
    return nodes;
  }

  /// Lists the unsupported nodes that a variable depends on, including through the condition and other variables.
  std::vector<std::string> unsupported_dependencies(const Frame::Variable& variable) const {
    std::vector<std::string> found;
    std::unordered_set<const Node*> visited;
    for (Nodes waiting{variable.merge, condition_}; !waiting.empty();) {
      const Node* node = waiting.back();
      waiting.pop_back();
      if (!visited.insert(node).second || boundary_.contains(node)) continue;
      if (const auto other = variable_at_.find(node); other != variable_at_.end()) {
        node = other->second->next;
      } else if (node != condition_ && !node->unsupported.empty()) {
        found.push_back(cat("'", node->name, "' (", node->op, ")"));
      }
      for (const Output input : node->inputs) waiting.push_back(input.node);
      waiting.insert(waiting.end(), node->control_inputs.begin(), node->control_inputs.end());
    }
    return found;
  }

 private:
  std::unordered_set<const Node*> boundary_;
  std::map<const Node*, const Frame::Variable*> variable_at_;
  const Node* condition_;
};

/// Drops the shape of a loop variable. The frame's nodes were inferred without it, and it may change from trip to trip.
Spec any_shape(const Spec& spec) { return kHandles.contains(spec.dtype) ? spec : Spec{.dtype = spec.dtype}; }

/// Copies the nodes that compute the input of a LoopCond or NextIteration, along with its control dependencies.
Output copy_source(Cloner& cloner, const Scope& scope, const Node& source) {
  Nodes controls;
  for (const Node* control : source.control_inputs) {
    if (const Node* copy = cloner.copy(*control)) controls.push_back(copy);
  }
  const Output value = cloner.copy(source.inputs[0]);
  return controls.empty() ? value : scope.with_control_dependencies(controls).add_op("Identity", {value}).output();
}

}  // namespace

bool is_op(const Node& node, std::string_view op) {
  return node.op == op || (node.op.starts_with("Ref") && std::string_view(node.op).substr(3) == op);
}

void functionalize_loop(Graph& graph, const Frame& frame) {
  const RunnableVariables runnable(frame);
  std::vector<Frame::Variable> variables;
  for (const Frame::Variable& variable : frame.variables) {
    const std::vector<std::string> unsupported_dependencies = runnable.unsupported_dependencies(variable);
    if (unsupported_dependencies.empty()) variables.push_back(variable);
    for (const Node* exit : unsupported_dependencies.empty() ? Nodes() : variable.exits) {
      graph.edit(*exit).unsupported =
          cat("its loop '", frame.name, "' needs ", list_some(unsupported_dependencies, 30));
    }
  }
  if (variables.empty()) return;

  const auto [parts, last] = scopes_beside(graph, *frame.condition, "while");
  Bodies bodies;
  for (const char* role : {"cond", "body"}) {
    BodyBuilder builder(parts, role, body_path(parts.path(), role));
    Cloner cloner = replacing_cloner(builder.scope(), [](const Node&) { return true; });
    for (const Node* enter : frame.enters) cloner.map(enter->output(), enter->inputs[0]);
    for (const Frame::Variable& variable : variables) {
      const Output param =
          builder.add_param(any_shape(variable.enter->inputs[0].spec()), last_name_part(variable.merge->name));
      graph.edit(*param.node).replaces = variable.merge;
      cloner.map(variable.merge->output(), param);
      for (const Output side : variable.switch_node ? variable.switch_node->all_outputs() : Outputs())
        cloner.map(side, param);
    }
    Outputs results;
    if (bodies.empty()) results.push_back(copy_source(cloner, builder.scope(), *frame.condition));
    for (size_t i = 0; i < variables.size() && !bodies.empty(); ++i) {
      results.push_back(copy_source(cloner, builder.scope(), *variables[i].next));
      require(results[i].dtype() == builder.body().params[i].dtype(), "'", variables[i].merge->name,
              "' changes its dtype");
    }
    bodies.push_back(builder.finish(results));
  }

  for (const Node* node : runnable.frame_nodes()) graph.edit(*node).is_replaced = true;
  Outputs operands;
  Nodes controls;
  for (const Frame::Variable& variable : variables) {
    operands.push_back(variable.enter->inputs[0]);
    controls.insert(controls.end(), variable.enter->control_inputs.begin(), variable.enter->control_inputs.end());
  }
  const Node& loop =
      add_unlisted(last.with_control_dependencies(controls), "While", *frame.condition, operands, std::move(bodies));
  for (size_t i = 0; i < variables.size(); ++i) {
    for (const Node* exit : variables[i].exits) pass_results_through(graph, *exit, {loop.output(static_cast<int>(i))});
  }
}

void functionalize_branch(Graph& graph, Output predicate, const Nodes& merges, const Nodes& switches,
                          const SideOf& side_of) {
  const auto [parts, last] = scopes_beside(graph, *merges[0], "cond");
  const auto is_inside = [&](const Node& node) { return side_of({&node, 0}).has_value(); };
  Bodies bodies;
  for (const bool side : {true, false}) {
    const char* role = side ? "then_branch" : "else_branch";
    BodyBuilder builder(parts, role, body_path(parts.path(), role));
    Cloner cloner = replacing_cloner(builder.scope(), is_inside);
    for (const Node* switch_node : switches) {
      for (const Output output : switch_node->all_outputs()) cloner.map(output, switch_node->inputs[0]);
    }
    Outputs results;
    for (const Node* merge : merges) {
      const int taken = side_of(merge->inputs[0]) == side ? 0 : 1;
      require(merge->inputs[0].dtype() == merge->inputs[1].dtype(), "its inputs differ in dtype");
      results.push_back(cloner.copy(merge->inputs[static_cast<size_t>(taken)]));
      results.push_back(builder.scope().with_op_name("value_index").constant(taken, DType::int32));
    }
    bodies.push_back(builder.finish(results));
  }
  const Node& branch = add_unlisted(last, "If", *merges[0], {predicate}, std::move(bodies));
  for (int i = 0; i < std::ssize(merges); ++i) {
    pass_results_through(graph, *merges[static_cast<size_t>(i)], {branch.output(2 * i), branch.output(2 * i + 1)});
  }
}

}  // namespace gradscope
