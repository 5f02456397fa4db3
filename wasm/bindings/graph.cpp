#include "core/autodiff/formula.h"
#include "core/autodiff/transforms.h"
#include "core/graph/inspect.h"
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

NodeId add_node(Handle graph, const Js<"NodeRecord">& record) {
  NodeRecord node = node_record_from(record);
  return graph_of(graph).add_node(node.name, node.op, node.inputs, std::move(node.attrs), node.device).id;
}

Js<"OutputId[]"> add_derivative(Handle handle, const Js<"GradientRequest">& request) {
  Graph& graph = graph_of(handle);
  TransformOptions options;
  if (const val scope = field(request, "scope"); !scope.isUndefined()) options.scope = text_from(scope);
  if (text_field(request, "unconnected") == "zero") options.unconnected = Unconnected::zero;
  std::optional<std::vector<Input>> seeds;
  if (const val given = field(request, "seeds"); !given.isUndefined()) seeds = inputs_from(graph, given);
  const Outputs ys = outputs_from(graph, field(request, "ys"));
  const Outputs xs = outputs_from(graph, field(request, "xs"));
  const std::string kind = text_field(request, "kind");
  if (kind == "jvp") return outputs_to_js(add_jvp(graph, ys, xs, seeds.value_or(std::vector<Input>()), options));
  if (kind != "gradient")
    return outputs_to_js({(kind == "jacobian" ? add_jacobian : add_hessian)(graph, ys.at(0), xs.at(0), options)});
  return outputs_to_js(add_gradients(graph, ys, xs, {options.scope.value_or("gradients"), seeds, options.unconnected}));
}

Js<"RuleFormulas | null"> node_formulas(Handle handle, const Js<"Reference">& node) {
  Graph& graph = graph_of(handle);
  const std::optional<RuleFormulas> formulas = rule_formulas(graph, node_from(graph, node));
  if (!formulas) return val::null();
  const auto backward_to_js = [](const RuleFormulas::Backward& each) {
    return object_of({{"input", val(static_cast<uint32_t>(each.input))},
                      {"symbol", text_to_js(each.symbol)},
                      {"formula", text_to_js(each.formula)}});
  };
  return object_of(
      {{"forward", text_to_js(formulas->forward)}, {"backward", array_of(formulas->backward, backward_to_js)}});
}

NodeId find_node(Handle graph, const Js<"Reference">& reference) {
  const Node* exact = reference.isString() ? graph_of(graph).find(text_from(reference)) : nullptr;
  return (exact ? *exact : node_from(graph_of(graph), reference)).id;
}

Js<"OutputId | null"> find_output(Handle graph, const Js<"string">& tensor) {
  const std::string name = text_from(tensor);
  const auto [node_name, index] = split_output_name(name);
  const Node* node = graph_of(graph).find(node_name);
  return output_to_js(node && index < std::ssize(node->outputs) ? node->output(index) : Output());
}

Js<"NodeId[]"> list_nodes(Handle graph, uint32_t first) {
  return nodes_to_js(std::span(graph_of(graph).nodes()).subspan(first));
}

bool has_node(Handle graph, NodeId id) { return graph_of(graph).find(id) != nullptr; }

Js<"GradientCallRecord[]"> list_gradient_calls(Handle handle) {
  const Graph& graph = graph_of(handle);
  return array_of(graph.gradient_calls(), [&](const GradientCall& call) {
    return object_of({
        {"kind", text_to_js(kDerivativeNames[static_cast<size_t>(call.kind)])},
        {"scope", text_to_js(call.scope)},
        {"ys", outputs_to_js(call.ys)},
        {"xs", outputs_to_js(call.xs)},
        {"results", outputs_to_js(call.results)},
        {"nodes", nodes_to_js(nodes_of(graph, call))},
    });
  });
}

Js<"GradientsRecord"> list_gradients(Handle graph, uint32_t position) {
  const GradientCall call = shown_call(graph_of(graph).gradient_calls().at(position));
  const auto total_to_js = [](const auto& entry) {
    return pair_of(output_to_js(entry.first), output_to_js(entry.second));
  };
  const auto contribution_to_js = [](const GradientContribution& each) {
    return object_of({{"node", node_to_js(each.node)},
                      {"input", output_to_js(each.input)},
                      {"gradient", each.gradient ? output_to_js(each.gradient) : val::null()},
                      {"summedAxes", numbers_to_js(summed_axes(each))}});
  };
  return pair_of(array_of(call.gradients, total_to_js), array_of(call.contributions, contribution_to_js));
}

Js<"[identities: NodeId[], shapeArithmetic: NodeId[]]"> list_auxiliary_nodes(Handle graph) {
  const AuxiliaryNodes found = auxiliary_nodes(graph_of(graph));
  return pair_of(nodes_to_js(found.identities), nodes_to_js(found.shape_arithmetic));
}

Js<"WarningRecord[]"> list_warnings(Handle graph) { return warnings_to_js(graph_of(graph).warnings()); }

val spec_to_js(const Spec& spec) { return pair_of(dtype_to_js(spec.dtype), shape_to_js(spec.shape)); }

val body_to_js(const Body* body) {
  const auto param_to_js = [](Output param) { return pair_of(output_to_js(param), output_to_js(argument_of(param))); };
  return object_of({{"role", text_to_js(body->role)},
                    {"nodes", nodes_to_js(body->nodes)},
                    {"parameters", array_of(body->params, param_to_js)},
                    {"captures", outputs_to_js(shown_captures(*body))},
                    {"results", outputs_to_js(body->results)}});
}

Js<"string"> node_name(Handle graph, NodeId id) { return text_to_js(node_with_id(graph, id).name); }

Js<"NodeDescription"> describe_node(Handle graph, NodeId id) {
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
      {"kind", text_to_js(kNodeKindNames[static_cast<size_t>(kind_of(node))])},
      {"writes", val(node.writes)},
  });
}

Js<"NodeLinks"> node_links(Handle graph, NodeId id) {
  const Node& node = node_with_id(graph, id);
  const Edges edges = shown_edges(node);
  return object_of({
      {"owner", node_to_js(node.inside ? node.inside->owner : nullptr)},
      {"data", outputs_to_js(edges.data)},
      {"control", nodes_to_js(edges.control)},
  });
}

Js<"BodyRecord[]"> node_bodies(Handle graph, NodeId id) {
  return array_of(shown_bodies(node_with_id(graph, id)), body_to_js);
}

/// Lists a node's attributes. A large tensor is given without its elements, which `node_attr` copies on request.
Js<"[name: string, value: AttrRecord | LargeTensorRecord][]"> node_attrs(Handle graph, NodeId id) {
  constexpr int64_t kMaxElementsAtOnce = 256;
  return array_of(node_with_id(graph, id).attrs, [](const Attrs::Entry& entry) {
    const auto* tensor = entry.second.get_if<Tensor>();
    const bool is_large = tensor && tensor->size() > kMaxElementsAtOnce;
    return pair_of(text_to_js(entry.first),
                   is_large ? object_of({{"large", spec_to_js(spec_of(*tensor))}}) : attr_to_js(entry.second));
  });
}

Js<"AttrRecord"> node_attr(Handle graph, NodeId id, const Js<"string">& name) {
  return attr_to_js(*node_with_id(graph, id).attrs.find(text_from(name)));
}

Js<"OutputId"> resolve_output(Handle graph, const Js<"Reference">& reference) {
  return output_to_js(output_from(graph_of(graph), reference));
}

}  // namespace

EMSCRIPTEN_BINDINGS(graph) {
  expose<create_graph>("createGraph");
  expose<add_node>("addNode");
  expose<add_derivative>("addDerivative");
  expose<node_formulas>("nodeFormulas");
  expose<find_node>("findNode");
  expose<find_output>("findOutput");
  expose<has_node>("hasNode");
  expose<list_nodes>("listNodes");
  expose<list_gradient_calls>("listGradientCalls");
  expose<list_gradients>("listGradients");
  expose<list_auxiliary_nodes>("listAuxiliaryNodes");
  expose<list_warnings>("listWarnings");
  expose<node_links>("nodeLinks");
  expose<node_bodies>("nodeBodies");
  expose<node_name>("nodeName");
  expose<describe_node>("describeNode");
  expose<node_attrs>("nodeAttrs");
  expose<node_attr>("nodeAttr");
  expose<resolve_output>("resolveOutput");
}

}  // namespace gradscope::wasm
