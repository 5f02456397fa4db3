// What reading and writing files takes beyond the graph's own calls.
#include "core/import/checkpoint.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

val extra_to_js(const std::string& bytes) { return view_of(bytes).call<val>("slice"); }

val ends_to_js(const std::shared_ptr<Body>& body) {
  return object_of({
      {"path", text_to_js(body->path)},
      {"params", outputs_to_js(body->params)},
      {"results", outputs_to_js(body->results)},
      {"effects", nodes_to_js(body->effects)},
  });
}

val node_wiring(Handle graph, uint32_t id) {
  const Node& node = *held_graph(graph).graph.find(id);
  const FileDetails* file = node.file.get();
  return object_of({
      {"inputs", outputs_to_js(node.inputs)},
      {"controls", nodes_to_js(node.control_inputs)},
      {"writes", val(node.writes)},
      {"bodies", array_of(node.bodies, ends_to_js)},
      {"file", file ? pair_of(array_of(file->inputs, text_to_js), extra_to_js(file->extra)) : val::null()},
  });
}

val file_extra(Handle graph) { return extra_to_js(held_graph(graph).graph.file_extra); }

val list_checkpoint_keys(Handle graph) {
  return array_of(checkpoint_keys(held_graph(graph).graph), [](const CheckpointKey& entry) {
    return object_of(
        {{"variable", node_to_js(entry.variable)}, {"key", text_to_js(entry.key)}, {"slice", text_to_js(entry.slice)}});
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(files) {
  expose<list_checkpoint_keys>("listCheckpointKeys");
  expose<node_wiring>("nodeWiring");
  expose<file_extra>("fileExtra");
}

}  // namespace gradscope::wasm
