// These bindings import and export graphs, and match a checkpoint's tensors to variables.
#include "core/export/export.h"
#include "core/import/import.h"
#include "core/import/match_checkpoint.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

FunctionRecord function_from(const val& record) {
  const auto param_from = [](const val& param) {
    return FunctionRecord::Param{text_field(param, "name"), dtype_from(field(param, "dtype")),
                                 field(param, "isRef").isTrue(), text_field(param, "listAttr")};
  };
  const auto result_from = [](const val& result) {
    return FunctionRecord::Result{text_field(result, "name"), dtype_from(field(result, "dtype")),
                                  text_field(result, "source"), text_field(result, "listAttr")};
  };
  return {.name = text_field(record, "name"),
          .params = list_from(field(record, "params"), param_from),
          .nodes = list_from(field(record, "nodes"), node_record_from),
          .results = list_from(field(record, "results"), result_from),
          .effects = list_from(field(record, "effects"), text_from),
          .default_attrs = attrs_from(field(record, "defaultAttrs"))};
}

RegisteredGradient registered_gradient_from(const val& record) {
  const auto capture_from = [](const val& capture) {
    return RegisteredGradient::Capture{text_field(capture, "function"), text_field(capture, "tensor")};
  };
  return {.op_type = text_field(record, "opType"),
          .function = text_field(record, "function"),
          .captures = list_from(field(record, "captures"), capture_from),
          .inputs = list_from(field(record, "inputs"), [](const val& input) { return int64_t{input.as<int32_t>()}; })};
}

void import_record(Handle handle, const Js<"GraphRecord">& record) {
  Graph& graph = held_graph(handle).graph;
  const auto function_gradient_from = [](const val& entry) {
    return FunctionGradient{text_field(entry, "function"), text_field(entry, "gradient")};
  };
  import_graph(graph,
               {.nodes = list_from(field(record, "nodes"), node_record_from),
                .functions = list_from(field(record, "functions"), function_from),
                .registered_gradients = list_from(field(record, "registeredGradients"), registered_gradient_from),
                .function_gradients = list_from(field(record, "functionGradients"), function_gradient_from),
                .producer = field(record, "producer").as<int32_t>()});
  graph.file_extra = text_field(record, "extra");
}

val extra_to_js(const std::string& bytes) { return view_of(bytes).call<val>("slice"); }

val node_record_to_js(const NodeRecord& node) {
  return object_of({{"name", text_to_js(node.name)},
                    {"op", text_to_js(node.op)},
                    {"inputs", array_of(node.inputs, text_to_js)},
                    {"device", text_to_js(node.device)},
                    {"attrs", attrs_to_js(node.attrs)},
                    {"extra", extra_to_js(node.extra)}});
}

val function_to_js(const FunctionRecord& function) {
  const auto param_to_js = [](const FunctionRecord::Param& param) {
    return object_of({{"name", text_to_js(param.name)},
                      {"dtype", val(static_cast<int32_t>(param.dtype))},
                      {"isRef", val(param.is_ref)}});
  };
  const auto result_to_js = [](const FunctionRecord::Result& result) {
    return object_of({{"name", text_to_js(result.name)},
                      {"dtype", val(static_cast<int32_t>(result.dtype))},
                      {"source", text_to_js(result.source)}});
  };
  return object_of({{"name", text_to_js(function.name)},
                    {"params", array_of(function.params, param_to_js)},
                    {"nodes", array_of(function.nodes, node_record_to_js)},
                    {"results", array_of(function.results, result_to_js)},
                    {"effects", array_of(function.effects, text_to_js)}});
}

val registered_gradient_to_js(const RegisteredGradient& gradient) {
  const auto capture_to_js = [](const RegisteredGradient::Capture& capture) {
    return object_of({{"function", text_to_js(capture.function)}, {"tensor", text_to_js(capture.tensor)}});
  };
  return object_of({{"opType", text_to_js(gradient.op_type)},
                    {"function", text_to_js(gradient.function)},
                    {"captures", array_of(gradient.captures, capture_to_js)},
                    {"inputs", numbers_to_js(gradient.inputs)}});
}

Js<"ExportRecord"> export_record(Handle handle, const Js<"Handle | undefined">& session) {
  const Graph& graph = held_graph(handle).graph;
  std::optional<VariableValues> values;
  if (!session.isUndefined()) values = held_session(session.as<Handle>()).session.variables();
  const auto [record, warnings] = export_graph(graph, values);
  return object_of({{"nodes", array_of(record.nodes, node_record_to_js)},
                    {"functions", array_of(record.functions, function_to_js)},
                    {"registeredGradients", array_of(record.registered_gradients, registered_gradient_to_js)},
                    {"producer", val(record.producer)},
                    {"extra", extra_to_js(graph.file_extra)},
                    {"warnings", warnings_to_js(warnings)}});
}

StoredTensor stored_tensor_from(const val& record) {
  const auto size_from = [](const val& size) { return size.as<int64_t>(); };
  return {.key = text_field(record, "key"),
          .dtype = dtype_from(field(record, "dtype")),
          .shape = list_from(field(record, "shape"), size_from),
          .checksum = field(record, "checksum").as<uint32_t>(),
          .variable_name = text_field(record, "variableName")};
}

Js<"CheckpointParts"> match_stored_tensors(Handle handle, const Js<"readonly CheckpointEntryRecord[]">& stored,
                                           const Js<"Reference | undefined">& restore_op) {
  const Graph& graph = held_graph(handle).graph;
  const Node* restorer = restore_op.isUndefined() ? nullptr : &node_from(graph, restore_op);
  return array_of(match_checkpoint(graph, list_from(stored, stored_tensor_from), restorer),
                  [](const CheckpointPart& part) {
                    return object_of({{"variable", node_to_js(part.variable)},
                                      {"key", text_to_js(part.key)},
                                      {"begin", numbers_to_js(part.begin)},
                                      {"shape", numbers_to_js(part.shape)}});
                  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(files) {
  expose<match_stored_tensors>("matchCheckpoint");
  expose<import_record>("importGraph");
  expose<export_record>("exportGraph");
}

}  // namespace gradscope::wasm
