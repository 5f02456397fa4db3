#include "core/autodiff/gradients.h"
#include "core/import/import.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

Graph& graph_of(Handle graph) { return held_graph(graph).graph; }

const Node& node_with_id(Handle graph, uint32_t id) {
  const Node* node = graph_of(graph).find(id);
  if (!node) fail(Code::failed_precondition, "this node was taken back, with the rest of the callback that made it");
  return *node;
}

Handle create_graph(bool infer_shapes) {
  return hold(std::make_shared<HeldGraph>(GraphOptions{.infer_shapes = infer_shapes}));
}

NodeRecord node_record_from(const val& record) {
  NodeRecord node{
      .name = text_field(record, "name"),
      .op = text_field(record, "op"),
      .inputs = list_from(field(record, "inputs"), text_from),
      .device = text_field(record, "device"),
      .extra = text_field(record, "extra"),
  };
  try {
    node.attrs = attrs_from(field(record, "attrs"));
  } catch (Error& error) {
    error.blame(node.name, node.op);
    throw;
  }
  return node;
}

FunctionRecord function_record_from(const val& record) {
  const auto result_from = [](const val& result) {
    return FunctionRecord::Result{text_field(result, "name"), dtype_from(field(result, "dtype")),
                                  text_field(result, "source")};
  };
  return {.name = text_field(record, "name"),
          .params = list_from(field(record, "params"), text_from),
          .nodes = list_from(field(record, "nodes"), node_record_from),
          .results = list_from(field(record, "results"), result_from),
          .effects = list_from(field(record, "effects"), text_from)};
}

void import_record(Handle graph, const val& record) {
  import_graph(graph_of(graph), {.nodes = list_from(field(record, "nodes"), node_record_from),
                                 .functions = list_from(field(record, "functions"), function_record_from),
                                 .producer = field(record, "producer").as<int32_t>()});
  graph_of(graph).file_extra = text_field(record, "extra");
}

uint32_t add_node(Handle graph, const val& record) {
  NodeRecord node = node_record_from(record);
  return graph_of(graph).add_node(node.name, node.op, node.inputs, std::move(node.attrs), node.device).id;
}

val add_gradient_nodes(Handle handle, const val& request) {
  Graph& graph = graph_of(handle);
  GradientOptions options;
  if (const val scope = field(request, "scope"); !scope.isUndefined()) options.scope = text_from(scope);
  if (const val seeds = field(request, "seeds"); !seeds.isUndefined()) options.seeds = inputs_from(graph, seeds);
  if (text_field(request, "unconnected") == "zero") options.unconnected = Unconnected::zero;
  const Outputs ys = outputs_from(graph, field(request, "ys"));
  const Outputs xs = outputs_from(graph, field(request, "xs"));
  return outputs_to_js(add_gradients(graph, ys, xs, options));
}

uint32_t find_node(Handle graph, const val& reference) { return node_from(graph_of(graph), reference).id; }

val find_output(Handle graph, const val& tensor) {
  const std::string name = text_from(tensor);
  const auto [node_name, index] = split_output_name(name);
  const Node* node = graph_of(graph).find(node_name);
  return output_to_js(node && index < std::ssize(node->outputs) ? node->output(index) : Output());
}

val list_nodes(Handle graph, uint32_t first) { return nodes_to_js(std::span(graph_of(graph).nodes()).subspan(first)); }

bool has_node(Handle graph, uint32_t id) { return graph_of(graph).find(id) != nullptr; }

val list_gradient_calls(Handle handle) {
  const Graph& graph = graph_of(handle);
  return array_of(graph.gradient_calls(), [&](const GradientCall& call) {
    Nodes nodes;
    for (uint32_t id = call.first_id; id < call.end_id; ++id) {
      if (const Node* node = graph.find(id)) nodes.push_back(node);
    }
    return object_of({
        {"scope", text_to_js(call.scope)},
        {"ys", outputs_to_js(call.ys)},
        {"xs", outputs_to_js(call.xs)},
        {"results", outputs_to_js(call.results)},
        {"nodes", nodes_to_js(nodes)},
    });
  });
}

val spec_to_js(const Spec& spec) { return pair_of(dtype_to_js(spec.dtype), shape_to_js(spec.shape)); }

val body_to_js(const std::shared_ptr<Body>& body) {
  return object_of({{"role", text_to_js(body->role)},
                    {"nodes", nodes_to_js(body->nodes)},
                    {"results", outputs_to_js(body->results)}});
}

val node_name(Handle graph, uint32_t id) { return text_to_js(node_with_id(graph, id).name); }

val describe_node(Handle graph, uint32_t id) {
  const Node& node = node_with_id(graph, id);
  return object_of({
      {"op", text_to_js(node.op)},
      {"inputs", array_of(node.input_names(), text_to_js)},
      {"outputs", array_of(node.outputs, spec_to_js)},
      {"device", text_to_js(node.device)},
      {"assignedDevice", text_to_js(node.assigned_device)},
      {"origin", node_to_js(node.origin)},
      {"derivativeOf", output_to_js(node.derivative_of)},
      {"unsupported", text_to_js(node.unsupported)},
      {"bodies", array_of(node.bodies, body_to_js)},
  });
}

val node_attrs(Handle graph, uint32_t id) { return attrs_to_js(node_with_id(graph, id).attrs); }

}  // namespace

EMSCRIPTEN_BINDINGS(graph) {
  expose<create_graph>("createGraph");
  expose<import_record>("importGraph");
  expose<add_node>("addNode");
  expose<add_gradient_nodes>("addGradients");
  expose<find_node>("findNode");
  expose<find_output>("findOutput");
  expose<has_node>("hasNode");
  expose<list_nodes>("listNodes");
  expose<list_gradient_calls>("listGradientCalls");
  expose<node_name>("nodeName");
  expose<describe_node>("describeNode");
  expose<node_attrs>("nodeAttrs");
}

}  // namespace gradscope::wasm
