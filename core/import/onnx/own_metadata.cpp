#include "core/import/onnx/own_metadata.h"

#include "core/base/limits.h"
#include "core/graph/model_info.h"
#include "core/graph/names.h"

namespace gradscope::onnx {
namespace {

/// Returns the key of a gradient call's note. The note's first line is the call's scope, and each further line is a
/// letter followed by a tensor's name. The letter `y` marks a y and `x` a forward tensor. The line after an `x` is that
/// tensor's gradient, marked `r` if it is a result of the call and `g` in the list of all its gradients.
std::string call_key(std::string_view number) { return cat(kCallKey, ".", number); }

void read_call(GradientCall& call, std::string_view note, const std::function<Output(const std::string&)>& find) {
  call.scope = note.substr(0, note.find('\n'));
  Output last;
  for (size_t start = note.find('\n'); start != std::string_view::npos && start + 1 < note.size();) {
    const size_t end = note.find('\n', start + 2);
    const char role = note[start + 1];
    const Output tensor = find(std::string(note.substr(start + 2, end - start - 2)));
    if (tensor && role == 'y') call.ys.push_back(tensor);
    if (tensor && last && role == 'g') call.gradients.emplace_back(last, tensor);
    if (tensor && last && role == 'r') {
      call.xs.push_back(last);
      call.results.push_back(tensor);
    }
    last = tensor;
    start = end;
  }
}

}  // namespace

void note_gradient_node(Metadata& metadata, size_t call, const std::string& origin) {
  metadata[std::string(kCallKey)] = cat(call);
  if (!origin.empty()) metadata[std::string(kOriginKey)] = origin;
}

void note_layers(Metadata& metadata, const Node& node) {
  for (const Layer* layer = layer_of(node); layer;
       layer = layer->parent ? &node.graph->model().layers[*layer->parent] : nullptr) {
    metadata[std::string(kLayersKey)].insert(0, layer->name + "\n");
  }
}

ModulePath noted_path(const NodeRecord& node) {
  const size_t slash = node.name.rfind('/');
  ModulePath path{.scope = slash == std::string::npos ? "" : as_legal_name(node.name.substr(0, slash))};
  const auto note = node.metadata.find(kLayersKey);
  std::string_view lines = note == node.metadata.end() ? std::string_view() : note->second;
  for (size_t end = 0;
       (end = lines.find('\n')) != std::string_view::npos && end > 0 && std::ssize(path.layers) < limits::kNesting;
       lines.remove_prefix(end + 1)) {
    path.layers.emplace_back(lines.substr(0, end));
  }
  return path;
}

void note_variable(Metadata& metadata, bool is_trainable) {
  metadata[std::string(kKindKey)] = is_trainable ? "PARAMETER" : "BUFFER";
}

void note_gradient_calls(const Graph& graph, Metadata& metadata, const std::function<std::string(Output)>& name_of) {
  for (size_t number = 0; const GradientCall& call : graph.gradient_calls()) {
    const std::string key = call_key(cat(number++));
    if (call.kind != Derivative::gradient) continue;
    std::string& note = metadata[key] = call.scope;
    const auto add_pair = [&](Output forward, const char* role, Output gradient) {
      if (!name_of(gradient).empty()) note += cat("\nx", name_of(forward), role, name_of(gradient));
    };
    for (const Output y : call.ys) note += "\ny" + name_of(y);
    for (size_t i = 0; i < call.xs.size(); ++i) add_pair(call.xs[i], "\nr", call.results[i]);
    for (const auto& [forward, gradient] : call.gradients) add_pair(forward, "\ng", gradient);
  }
}

void read_gradient_notes(Graph& graph, const GraphRecord& file, const std::vector<const NodeRecord*>& nodes,
                         const std::vector<uint32_t>& first_ids,
                         const std::function<Output(const std::string&)>& find) {
  const auto call_of = [&](size_t i) {
    const auto found = nodes[i]->metadata.find(kCallKey);
    return found == nodes[i]->metadata.end() ? "" : found->second;
  };
  for (size_t i = 0, first = 0; i < nodes.size(); ++i) {
    const std::string number = call_of(i);
    if (number.empty()) continue;
    if (i == 0 || call_of(i - 1) != number) first = i;
    const uint32_t end_id = i + 1 < nodes.size() ? first_ids[i + 1] : graph.next_id();
    const auto named = nodes[i]->metadata.find(kOriginKey);
    const Node* origin = named == nodes[i]->metadata.end() ? nullptr : find(named->second).node;
    for (uint32_t id = first_ids[i]; origin && origin->id < id && id < end_id; ++id) {
      if (const Node* made = graph.find(id)) graph.edit(*made).origin = origin;
    }
    const auto note = file.metadata.find(call_key(number));
    if ((i + 1 < nodes.size() && call_of(i + 1) == number) || note == file.metadata.end()) continue;
    GradientCall call{.first_id = first_ids[first], .end_id = end_id};
    read_call(call, note->second, find);
    if (is_legal_name(call.scope) && !call.results.empty()) graph.record(std::move(call));
  }
}

}  // namespace gradscope::onnx
