#include "core/graph/export_notes.h"

#include <algorithm>
#include <span>

#include "core/graph/inspect.h"

namespace gradscope {
namespace {

using Texts = std::vector<std::string>;

constexpr std::string_view kOriginNote = "_gradscope_origin";
constexpr std::string_view kDerivativeNote = "_gradscope_derivative_of";
constexpr std::string_view kVariableNote = "_gradscope_variable";
constexpr std::string_view kUntrainedNote = "_gradscope_untrained";
constexpr std::string_view kSelfSettingNote = "_gradscope_has_value";
/// These four notes go on the first top-level node of a gradient call. The first holds the call's scope and the name of
/// its last top-level node, and the other three hold the names of its tensors.
constexpr std::string_view kCallNote = "_gradscope_call";
constexpr std::string_view kYsNote = "_gradscope_ys";
constexpr std::string_view kXsNote = "_gradscope_xs";
constexpr std::string_view kResultsNote = "_gradscope_results";
/// These three notes hold pairs. Each pair is the index of one of the node's outputs, followed by the name of the
/// tensor that the output is the gradient of, or by the output's key in the model's signature.
constexpr std::string_view kGradientOfNote = "_gradscope_gradient_of";
constexpr std::string_view kInputNote = "_gradscope_inputs";
constexpr std::string_view kOutputNote = "_gradscope_outputs";

/// The highest derivative whose nodes are linked to their origins.
constexpr int kHighestOrder = 64;

Texts names_of_tensors(const Outputs& tensors) {
  Texts names;
  std::ranges::transform(tensors, std::back_inserter(names), &Output::name);
  return names;
}

std::span<const std::string> read_note(const Attrs& attrs, std::string_view key) {
  const Attr* attr = attrs.find(key);
  const Texts* texts = attr ? attr->get_if<Texts>() : nullptr;
  return texts ? std::span(*texts) : std::span<const std::string>();
}

Output find_tensor(const Graph& graph, std::string_view name) {
  const auto [node_name, index] = split_output_name(name);
  const Node* node = graph.find(node_name);
  return node && index < std::ssize(node->outputs) ? node->output(index) : Output();
}

NamedOutputs read_pairs(const Node& node, std::string_view key) {
  NamedOutputs pairs;
  const auto texts = read_note(node.attrs, key);
  for (size_t i = 0; i + 1 < texts.size(); i += 2) {
    if (const Output tensor = find_tensor(*node.graph, cat(node.name, ":", texts[i])))
      pairs.push_back({texts[i + 1], tensor});
  }
  return pairs;
}

/// Reads the gradient call that starts at this node. Returns nothing if no call starts there, or if the file has been
/// edited so that a part of the call is missing.
std::optional<GradientCall> read_call(const Node& first) {
  const Graph& graph = *first.graph;
  const auto head = read_note(first.attrs, kCallNote);
  const Node* last = head.size() == 2 ? graph.find(head[1]) : nullptr;
  if (!last || last->inside || last->id < first.id) return std::nullopt;
  GradientCall call{.scope = head[0], .first_id = first.id, .end_id = last->id + 1};
  for (const auto& [key, tensors] :
       {std::pair(kYsNote, &call.ys), std::pair(kXsNote, &call.xs), std::pair(kResultsNote, &call.results)}) {
    for (const std::string& name : read_note(first.attrs, key)) tensors->push_back(find_tensor(graph, name));
    if (std::ranges::count(*tensors, Output()) > 0) return std::nullopt;
  }
  if (call.xs.size() != call.results.size()) return std::nullopt;
  for (const Node* node : nodes_of(graph, call)) {
    for (const auto& [name, gradient] : read_pairs(*node, kGradientOfNote)) {
      if (const Output forward = find_tensor(graph, name)) call.gradients.emplace_back(forward, gradient);
    }
  }
  return call;
}

}  // namespace

ExportNotes::ExportNotes(const Graph& graph, bool is_frozen) {
  for (const GradientCall& call : graph.gradient_calls()) {
    Nodes nodes = nodes_of(graph, call);
    std::erase_if(nodes, [](const Node* node) { return node->inside || node->file; });
    if (nodes.empty() || call.kind != Derivative::gradient) continue;
    Attrs& attrs = notes_[nodes.front()];
    attrs.set(kCallNote, Texts{call.scope, nodes.back()->name});
    attrs.set(kYsNote, names_of_tensors(call.ys));
    attrs.set(kXsNote, names_of_tensors(call.xs));
    attrs.set(kResultsNote, names_of_tensors(call.results));
    for (const auto& [forward, gradient] : shown_call(call).gradients)
      append(gradient, kGradientOfNote, forward.name());
  }
  if (!is_frozen && graph.gradient_calls().empty()) return;
  for (const Node* node : graph.nodes()) {
    const std::string* name = declares_variable(*node) ? author_name(node->output()) : nullptr;
    if (name) notes_[node].set(kVariableNote, Texts{*name});
    if (graph.model().frozen.contains(node)) notes_[node].set(kUntrainedNote, true);
  }
  for (const auto& [name, input] : graph.model().inputs) append(input, kInputNote, name);
  for (const auto& [name, output] : graph.model().outputs) append(output, kOutputNote, name);
}

void ExportNotes::append(Output tensor, std::string_view key, const std::string& text) {
  Attrs& attrs = notes_[tensor.node];
  const auto earlier = read_note(attrs, key);
  Texts texts(earlier.begin(), earlier.end());
  texts.push_back(cat(tensor.index));
  texts.push_back(text);
  attrs.set(key, std::move(texts));
}

void ExportNotes::add_to(Attrs& attrs, const Node& node) const {
  if (!node.file && node.origin) attrs.set(kOriginNote, Texts{node.origin->name});
  if (!node.file && node.derivative_of) attrs.set(kDerivativeNote, Texts{node.derivative_of.name()});
  if (const auto found = notes_.find(&node); found != notes_.end()) {
    for (const auto& [key, attr] : found->second) attrs.set(key, attr);
  }
}

void read_gradient_notes(Graph& graph) {
  for (uint32_t id = 0; id < graph.next_id(); ++id) {
    const Node* node = graph.find(id);
    if (!node) continue;
    for (const std::string& name : read_note(node->attrs, kOriginNote)) {
      // A file could make the origins form a cycle, so an origin is accepted only if its chain ends.
      const Node* origin = graph.find(name);
      const Node* root = origin;
      for (int steps = 0; root && root != node && steps < kHighestOrder; ++steps) root = root->origin;
      if (!root) graph.edit(*node).origin = origin;
    }
    for (const std::string& name : read_note(node->attrs, kDerivativeNote)) {
      graph.edit(*node).derivative_of = find_tensor(graph, name);
    }
  }
  for (const Node* node : graph.nodes()) {
    if (auto call = read_call(*node)) graph.record(std::move(*call));
  }
}

void note_frozen_variable(Attrs& attrs, const Node& variable) {
  const std::string* name = author_name(variable.output());
  attrs.set(kVariableNote, Texts{name ? *name : variable.name});
  attrs.set(kSelfSettingNote, true);
}

bool is_noted_as_untrained(const Node& node) { return node.attrs.find(kUntrainedNote) != nullptr; }
bool is_noted_as_having_value(const Node& node) { return node.attrs.find(kSelfSettingNote) != nullptr; }

const std::string* noted_variable_name(const Node& node) {
  const auto note = read_note(node.attrs, kVariableNote);
  return note.empty() || node.outputs.empty() ? nullptr : note.data();
}

std::pair<NamedOutputs, NamedOutputs> noted_signature(const Graph& graph) {
  std::pair<NamedOutputs, NamedOutputs> signature;
  for (const Node* node : graph.nodes()) {
    std::ranges::move(read_pairs(*node, kInputNote), std::back_inserter(signature.first));
    std::ranges::move(read_pairs(*node, kOutputNote), std::back_inserter(signature.second));
  }
  return signature;
}

}  // namespace gradscope
