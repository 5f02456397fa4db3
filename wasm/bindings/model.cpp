// These bindings describe a model's inputs, outputs, layers and variables under the names that its author gave them.
#include "core/model/forward_pass.h"
#include "core/model/tensorflow_model.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

NamedOutputs named_outputs_from(const Graph& graph, const val& pairs) {
  return list_from(
      pairs, [&](const val& pair) { return NamedOutput{text_from(item(pair, 0)), output_from(graph, item(pair, 1))}; });
}

val named_outputs_to_js(const NamedOutputs& list) {
  return array_of(list,
                  [](const NamedOutput& each) { return pair_of(text_to_js(each.name), output_to_js(each.output)); });
}

void describe_tensorflow(Handle handle, const Js<"TensorFlowModelRecord">& record) {
  Graph& graph = held_graph(handle).graph;
  const auto variable_from = [](const val& variable) {
    return SavedVariables::Variable{text_field(variable, "name"), field(variable, "isTrainable").isTrue(),
                                    text_field(variable, "node")};
  };
  const auto binding_from = [](const val& binding) {
    const auto position_from = [](const val& position) { return int64_t{position.as<int32_t>()}; };
    return SavedVariables::Binding{text_field(binding, "function"),
                                   list_from(field(binding, "variables"), position_from)};
  };
  describe_tensorflow_model(graph, named_outputs_from(graph, field(record, "inputs")),
                            named_outputs_from(graph, field(record, "outputs")),
                            {.variables = list_from(field(record, "variables"), variable_from),
                             .bindings = list_from(field(record, "bindings"), binding_from),
                             .is_listed = field(record, "isListed").isTrue()});
}

Js<"ModelRecord"> model_to_js(Handle graph) {
  const ModelInfo& model = held_graph(graph).graph.model();
  const auto variable_to_js = [](const NamedOutput& each) {
    return object_of({{"name", text_to_js(each.name)},
                      {"output", output_to_js(each.output)},
                      {"shape", shape_to_js(gradient_spec(each.output).shape)},
                      {"dtype", dtype_to_js(gradient_spec(each.output).dtype)},
                      {"isTrainable", val(is_trainable(*each.output.node))}});
  };
  const auto layer_to_js = [&](const Layer& layer) {
    return object_of({{"name", text_to_js(layer.name)},
                      {"output", output_to_js(layer.result)},
                      {"parent", layer.parent ? text_to_js(model.layers[*layer.parent].name) : val::null()}});
  };
  return object_of({{"inputs", named_outputs_to_js(model.inputs)},
                    {"outputs", named_outputs_to_js(model.outputs)},
                    {"variables", array_of(model.variables, variable_to_js)},
                    {"layers", array_of(model.layers, layer_to_js)}});
}

Js<"string | null"> author_name_to_js(Handle graph, const Js<"OutputId">& reference) {
  const std::string* name = author_name(output_from(held_graph(graph).graph, reference));
  return name ? text_to_js(*name) : val::null();
}

Js<"string | null"> layer_name_to_js(Handle graph, const Js<"OutputId">& reference) {
  const Layer* layer = layer_of(node_from(held_graph(graph).graph, reference));
  return layer ? text_to_js(layer->name) : val::null();
}

Js<"NodeSourceRecord"> source_to_js(Handle graph, const Js<"OutputId">& reference) {
  const NodeSource* source = source_of(node_from(held_graph(graph).graph, reference));
  if (!source) return val::null();
  return object_of({{"op", text_to_js(source->op)},
                    {"name", text_to_js(source->name)},
                    {"line", source->line.empty() ? val::null() : text_to_js(source->line)}});
}

void add_warning(Handle handle, const Js<"Reference">& node, const Js<"string">& message) {
  Graph& graph = held_graph(handle).graph;
  graph.warn(node_from(graph, node), text_from(message));
}

void run_model_init_op(Handle handle, const Js<"Reference">& node) {
  HeldSession& held = held_session(handle);
  run_init_op(held.owner->graph, held.session, node_from(held.owner->graph, node));
}

void use_initial_values(Handle handle) {
  HeldSession& held = held_session(handle);
  start_from_initial_values(held.owner->graph, held.session);
}

/// The first call records the graph's state. Each later call removes everything that was added since.
void reset_graph(Handle handle) {
  HeldGraph& held = held_graph(handle);
  if (held.graph.open_transactions() > (held.changes_since_opening ? 1 : 0)) {
    fail(Code::failed_precondition, "a model cannot be reset inside a callback that builds on its graph");
  }
  held.changes_since_opening.emplace(held.graph);
  held.take_back_scopes(1);
}

Js<"NodeId[]"> unsupported_needed(Handle graph) {
  return nodes_to_js(unsupported_nodes_of_model(held_graph(graph).graph));
}

}  // namespace

EMSCRIPTEN_BINDINGS(model) {
  expose<describe_tensorflow>("describeTensorFlowModel");
  expose<model_to_js>("modelInfo");
  expose<author_name_to_js>("authorName");
  expose<layer_name_to_js>("layerName");
  expose<source_to_js>("nodeSource");
  expose<add_warning>("addWarning");
  expose<run_model_init_op>("runInitOp");
  expose<use_initial_values>("useInitialValues");
  expose<reset_graph>("resetGraph");
  expose<unsupported_needed>("unsupportedNeeded");
}

}  // namespace gradscope::wasm
