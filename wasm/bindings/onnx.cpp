// These bindings read and write the plain data that wasm/src/onnx/records.ts describes.
#include "core/export/onnx/export.h"
#include "core/import/onnx/import.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

onnx::GraphRecord onnx_graph_from(const val& record);

onnx::Metadata metadata_from(const val& record) {
  onnx::Metadata metadata;
  const val pairs = field(record, "metadata");
  for (size_t i = 0; i < length_of(pairs); ++i)
    metadata[text_from(item(item(pairs, i), 0))] = text_from(item(item(pairs, i), 1));
  return metadata;
}

onnx::Opsets opsets_from(const val& record) {
  onnx::Opsets opsets;
  const val pairs = field(record, "opsets");
  for (size_t i = 0; i < length_of(pairs); ++i)
    opsets[text_from(item(item(pairs, i), 0))] = item(item(pairs, i), 1).as<int32_t>();
  return opsets;
}

onnx::Attribute onnx_attribute_from(const val& record) {
  onnx::Attribute attribute{.name = text_field(record, "name"), .reference = text_field(record, "reference")};
  if (const val value = field(record, "value"); !value.isUndefined()) attribute.value = attr_from(value);
  if (const val graph = field(record, "graph"); !graph.isUndefined()) {
    attribute.graph = std::make_shared<const onnx::GraphRecord>(onnx_graph_from(graph));
  }
  return attribute;
}

onnx::NodeRecord onnx_node_from(const val& record) {
  return {.name = text_field(record, "name"),
          .op = text_field(record, "op"),
          .domain = text_field(record, "domain"),
          .overload = text_field(record, "overload"),
          .inputs = list_from(field(record, "inputs"), text_from),
          .outputs = list_from(field(record, "outputs"), text_from),
          .attributes = list_from(field(record, "attributes"), onnx_attribute_from),
          .metadata = metadata_from(record)};
}

onnx::ValueRecord onnx_value_from(const val& record) {
  Spec spec{.dtype = onnx::dtype_of_number(field(record, "elementType").as<int32_t>()),
            .shape = shape_from(field(record, "shape"))};
  if (field(record, "isSequence").isTrue()) spec = {.dtype = DType::variant, .shape = {}, .held_dtype = spec.dtype};
  return {.name = text_field(record, "name"),
          .spec = spec,
          .size_names = list_from(field(record, "sizeNames"), text_from),
          .metadata = metadata_from(record)};
}

onnx::Initializer initializer_from(const val& record) {
  onnx::Initializer initializer{.name = text_field(record, "name")};
  try {
    const Attr value = attr_from(field(record, "value"));
    if (const auto* tensor = value.get_if<Tensor>()) initializer.value = *tensor;
    if (const auto* opaque = value.get_if<Opaque>()) initializer.summary = opaque->summary;
  } catch (Error& error) {
    error.blame(initializer.name, "initialiser");
    throw;
  }
  return initializer;
}

onnx::GraphRecord onnx_graph_from(const val& record) {
  return {.nodes = list_from(field(record, "nodes"), onnx_node_from),
          .initializers = list_from(field(record, "initializers"), initializer_from),
          .inputs = list_from(field(record, "inputs"), onnx_value_from),
          .outputs = list_from(field(record, "outputs"), onnx_value_from),
          .values = list_from(field(record, "values"), onnx_value_from),
          .metadata = metadata_from(record)};
}

onnx::FunctionRecord onnx_function_from(const val& record) {
  return {.name = text_field(record, "name"),
          .domain = text_field(record, "domain"),
          .overload = text_field(record, "overload"),
          .body = onnx_graph_from(field(record, "body")),
          .defaults = list_from(field(record, "defaults"), onnx_attribute_from),
          .opsets = opsets_from(record)};
}

/// Builds the model in the session's graph, and gives the session its weights.
void import_onnx(Handle session, const Js<"OnnxModel">& record) {
  HeldSession& held = held_session(session);
  const onnx::ModelRecord model{.graph = onnx_graph_from(field(record, "graph")),
                                .functions = list_from(field(record, "functions"), onnx_function_from),
                                .opsets = opsets_from(record),
                                .producer = text_field(record, "producer")};
  std::vector<Feed> weights;
  for (const auto& [variable, value] : onnx::import_model(held.owner->graph, model))
    weights.push_back({variable, value});
  held.session.set_variables(weights);
}

val onnx_graph_to_js(const onnx::GraphRecord& graph);

val metadata_to_js(const onnx::Metadata& metadata) {
  return array_of(metadata,
                  [](const auto& entry) { return pair_of(text_to_js(entry.first), text_to_js(entry.second)); });
}

val onnx_attribute_to_js(const onnx::Attribute& attribute) {
  return object_of({{"name", text_to_js(attribute.name)},
                    attribute.graph ? Field{"graph", onnx_graph_to_js(*attribute.graph)}
                                    : Field{"value", attr_to_js(attribute.value)}});
}

val onnx_node_to_js(const onnx::NodeRecord& node) {
  return object_of({{"name", text_to_js(node.name)},
                    {"op", text_to_js(node.op)},
                    {"inputs", array_of(node.inputs, text_to_js)},
                    {"outputs", array_of(node.outputs, text_to_js)},
                    {"attributes", array_of(node.attributes, onnx_attribute_to_js)},
                    {"metadata", metadata_to_js(node.metadata)}});
}

val onnx_value_to_js(const onnx::ValueRecord& value) {
  return object_of({{"name", text_to_js(value.name)},
                    {"elementType", val(static_cast<int32_t>(onnx::number_of_dtype(value.spec.dtype)))},
                    {"shape", shape_to_js(value.spec.shape)},
                    {"metadata", metadata_to_js(value.metadata)}});
}

val initializer_to_js(const onnx::Initializer& initializer) {
  return object_of({{"name", text_to_js(initializer.name)}, {"value", attr_to_js(initializer.value)}});
}

val onnx_graph_to_js(const onnx::GraphRecord& graph) {
  return object_of({{"nodes", array_of(graph.nodes, onnx_node_to_js)},
                    {"initializers", array_of(graph.initializers, initializer_to_js)},
                    {"inputs", array_of(graph.inputs, onnx_value_to_js)},
                    {"outputs", array_of(graph.outputs, onnx_value_to_js)},
                    {"values", array_of(graph.values, onnx_value_to_js)},
                    {"metadata", metadata_to_js(graph.metadata)}});
}

Js<"[opset: number, graph: WrittenGraph]"> export_onnx(Handle handle, const Js<"OnnxRequest">& request) {
  const Graph& graph = held_graph(handle).graph;
  const auto ends = [&](const char* key) {
    return list_from(field(request, key), [&](const val& pair) {
      return NamedOutput{text_from(item(pair, 0)), output_from(graph, item(pair, 1))};
    });
  };
  const val session = field(request, "session");
  const VariableValues values =
      session.isUndefined() ? VariableValues() : held_session(session.as<Handle>()).session.variables();
  return pair_of(val(static_cast<int32_t>(onnx_export::kOpset)),
                 onnx_graph_to_js(onnx_export::export_model(graph, ends("inputs"), ends("outputs"), values)));
}

Js<"string | null"> onnx_dtype(int32_t number) { return dtype_to_js(onnx::dtype_of_number(number)); }

Js<"string[]"> list_onnx_ops() { return array_of(onnx::supported_ops(), text_to_js); }

}  // namespace

EMSCRIPTEN_BINDINGS(onnx) {
  expose<import_onnx>("importOnnx");
  expose<export_onnx>("exportOnnx");
  expose<onnx_dtype>("onnxDType");
  expose<list_onnx_ops>("listOnnxOps");
}

}  // namespace gradscope::wasm
