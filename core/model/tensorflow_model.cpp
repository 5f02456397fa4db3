#include "core/model/tensorflow_model.h"

#include <algorithm>
#include <map>

#include "core/graph/bodies.h"
#include "core/graph/export_notes.h"
#include "core/graph/op_def.h"
#include "core/model/name_scopes.h"
#include "core/training/variables.h"

namespace gradscope {
namespace {

using SavedByNode = std::map<const Node*, const SavedVariables::Variable*>;

void find_bound_variables(const Nodes& nodes, const SavedVariables& saved,
                          const std::map<std::string_view, const Dims*>& bindings, SavedByNode& found) {
  for (const Node* node : nodes) {
    if (!is_call(*node)) continue;
    const Body& body = *node->bodies[0];
    const auto binding = bindings.find(body.function);
    if (binding == bindings.end() || binding->second->size() > body.params.size()) {
      find_bound_variables(body.nodes, saved, bindings, found);
      continue;
    }
    const Dims& bound = *binding->second;
    for (size_t i = 0; i < bound.size(); ++i) {
      const Node* source = passed_source(body.params[body.params.size() - bound.size() + i]).node;
      if (bound[i] < 0 || bound[i] >= std::ssize(saved.variables) || !declares_variable(*source)) continue;
      found.try_emplace(source, &saved.variables[static_cast<size_t>(bound[i])]);
    }
  }
}

SavedByNode locate_variables(const Graph& graph, const SavedVariables& saved) {
  SavedByNode found;
  for (const SavedVariables::Variable& variable : saved.variables) {
    if (const Node* node = graph.find(split_output_name(variable.node).first)) found.try_emplace(node, &variable);
  }
  std::map<std::string_view, const Dims*> bindings;
  for (const SavedVariables::Binding& binding : saved.bindings) bindings[binding.function] = &binding.variables;
  find_bound_variables(graph.nodes(), saved, bindings, found);
  return found;
}

/// Returns the nodes that a tree of NoOps waits for.
Nodes parts_of_init_op(const Node& init_op) {
  Nodes parts;
  Nodes waiting{&init_op};
  std::unordered_set<const Node*> seen;
  while (!waiting.empty()) {
    const Node* node = waiting.back();
    waiting.pop_back();
    if (!seen.insert(node).second) continue;
    if (node->op != "NoOp") {
      parts.push_back(node);
    } else {
      waiting.insert(waiting.end(), node->control_inputs.begin(), node->control_inputs.end());
    }
  }
  return parts;
}

/// Runs the targets together. If that fails, runs them one by one, and returns the failing targets with their errors.
std::vector<Warning> run_what_can_run(Session& session, const Nodes& targets) {
  const auto attempt = [&](const Nodes& some) -> std::optional<Error> {
    const SessionSnapshot before = session.snapshot();
    try {
      session.run({}, {}, some);
      return std::nullopt;
    } catch (const Error& error) {
      if (error.code() == Code::resource_exhausted) throw;
      session.roll_back(before);
      return error;
    }
  };
  std::vector<Warning> failures;
  if (!attempt(targets)) return failures;
  for (const Node* target : targets) {
    if (const auto error = attempt({target})) failures.push_back({target, error->what()});
  }
  return failures;
}

}  // namespace

void describe_tensorflow_model(Graph& graph, NamedOutputs inputs, NamedOutputs outputs, const SavedVariables& saved) {
  ModelSource source{.inputs = std::move(inputs), .outputs = std::move(outputs)};
  if (source.outputs.empty()) std::tie(source.inputs, source.outputs) = noted_signature(graph);
  const SavedByNode listed = locate_variables(graph, saved);
  for (const Output variable : variables_of(graph)) {
    const auto found = listed.find(variable.node);
    if (found != listed.end()) source.variable_names[variable.node] = found->second->name;
    if (found == listed.end() ? saved.is_listed : !found->second->is_trainable) source.frozen.insert(variable.node);
  }
  for (const Node* node : graph.nodes()) {
    if (const std::string* name = noted_variable_name(*node)) source.variable_names[node] = *name;
    if (is_noted_as_untrained(*node)) source.frozen.insert(node);
  }
  source.layer_paths = [names = source.variable_names](const Nodes& forward) {
    return layers_from_name_scopes(forward, names);
  };
  describe_model(graph, std::move(source));
}

void run_init_op(Graph& graph, Session& session, const Node& init_op) {
  for (const auto& [part, reason] : run_what_can_run(session, parts_of_init_op(init_op))) {
    graph.warn(*part, cat("This part of the model's init op did not run. ", reason));
  }
}

void start_from_initial_values(Graph& graph, Session& session) {
  Nodes initializers;
  for (const Output variable : variables_of(graph)) {
    if (const Node* initializer = initializer_of(variable)) initializers.push_back(initializer);
  }
  run_what_can_run(session, initializers);

  // A variable that was exported with its value sets itself in each run.
  NamedOutputs used = graph.model().variables;
  std::erase_if(used, [](const NamedOutput& each) { return is_noted_as_having_value(*each.output.node); });
  if (used.empty()) return;
  const auto values = session.variables();
  const auto has_value = [&](const auto& entry) { return entry.first == used.front().output; };
  graph.warn(*used.front().output.node,
             cat("No weights came with the graph, so its variables have ",
                 std::ranges::any_of(values, has_value) ? "their initial values" : "no values",
                 ". Open it with its checkpoint, which is an .index file and its .data files"));
}

}  // namespace gradscope
