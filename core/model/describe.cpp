#include "core/model/describe.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "core/graph/op_def.h"
#include "core/model/forward_pass.h"

namespace gradscope {
namespace {

/// A tensor that may be a layer's result. The best one leaves the layer, follows from the data, holds floats, and is
/// the last to be computed, in that order of importance.
struct ResultCandidate {
  Output tensor;
  bool leaves_layer = false;
  bool follows_data = false;
  bool is_float = false;
  size_t position = 0;

  auto rank() const { return std::tuple(leaves_layer, follows_data, is_float, position, -tensor.index); }
};

class LayerFinder {
 public:
  LayerFinder(const Nodes& forward, std::vector<LayerPath> paths) : forward_(forward), paths_(std::move(paths)) {
    for (size_t i = 0; i < forward.size(); ++i) {
      const Node& node = *forward[i];
      positions_[&node] = i;
      const auto follows_data = [&](Output input) { return from_data_.contains(computed_by(input).node); };
      if (is_data_source(node) || std::ranges::any_of(node.inputs, follows_data)) from_data_.insert(&node);
    }
  }

  void find(ModelInfo& model) {
    for (size_t i = 0; i < forward_.size(); ++i) {
      for (const Output output : forward_[i]->all_outputs()) note_use(output, paths_[i]);
      for (const Output input : forward_[i]->inputs) note_use(computed_by(input), paths_[i]);
    }
    for (const NamedOutput& output : model.outputs) note_use(computed_by(output.output), {});
    list_layers(model);
    place_nodes(model);
  }

 private:
  struct Found {
    ResultCandidate result;
    size_t depth = 0;
    std::string parent;
    size_t place = 0;
  };

  /// Offers a tensor as the result of each layer that it lies in. The tensor counts as leaving a layer if its user,
  /// whose layer path is `user`, lies outside that layer.
  void note_use(Output tensor, const LayerPath& user) {
    const Node& node = *tensor.node;
    const auto position = positions_.find(&node);
    if (position == positions_.end() || !kValues.contains(tensor.dtype()) || node.inputs.empty()) return;
    if (source_variable(tensor)) return;
    const LayerPath& path = paths_[position->second];
    for (size_t depth = 0; depth < path.size(); ++depth) {
      const ResultCandidate candidate{.tensor = tensor.shown(),
                                      .leaves_layer = depth >= user.size() || user[depth] != path[depth],
                                      .follows_data = from_data_.contains(&node),
                                      .is_float = kFloats.contains(tensor.dtype()),
                                      .position = position->second};
      const auto [entry, is_new] = found_.try_emplace(path[depth]);
      if (is_new || candidate.rank() > entry->second.result.rank()) {
        entry->second = {.result = candidate, .depth = depth, .parent = depth > 0 ? path[depth - 1] : ""};
      }
    }
  }

  void list_layers(ModelInfo& model) {
    std::vector<std::pair<const std::string, Found>*> entries;
    entries.reserve(found_.size());
    for (auto& entry : found_) entries.push_back(&entry);
    std::ranges::sort(entries, {}, [](const auto* entry) {
      return std::pair(entry->second.result.position, -static_cast<int64_t>(entry->second.depth));
    });
    for (size_t i = 0; i < entries.size(); ++i) entries[i]->second.place = i;
    for (const auto* entry : entries) {
      const auto& [name, layer] = *entry;
      model.layers.push_back({.name = name, .result = layer.result.tensor});
      if (layer.depth > 0) model.layers.back().parent = found_.at(layer.parent).place;
    }
  }

  void place_nodes(ModelInfo& model) const {
    for (size_t i = 0; i < forward_.size(); ++i) {
      const auto layer = paths_[i].empty() ? found_.end() : found_.find(paths_[i].back());
      if (layer == found_.end() || declares_variable(*forward_[i])) continue;
      model.layer_positions[forward_[i]] = layer->second.place;
      if (!forward_[i]->outputs.empty() && source_variable(forward_[i]->output())) continue;
      for (const Output input : forward_[i]->inputs) {
        if (const Node* variable = source_variable(input))
          model.layer_positions.try_emplace(variable, layer->second.place);
      }
    }
  }

  const Nodes& forward_;
  std::vector<LayerPath> paths_;
  std::unordered_map<const Node*, size_t> positions_;
  std::unordered_set<const Node*> from_data_;
  std::map<std::string, Found> found_;
};

NamedOutputs variables_in_order_of_use(const Nodes& forward, const ModelSource& source) {
  NamedOutputs variables;
  RepeatedNames names;
  std::unordered_set<const Node*> seen;
  const auto note = [&](const Node& node) {
    if (!declares_variable(node) || node.inside || !seen.insert(&node).second) return;
    const auto given = source.variable_names.find(&node);
    variables.push_back({names.take(given == source.variable_names.end() ? node.name : given->second), node.output()});
  };
  for (const Node* node : forward) {
    for (const Output input : node->inputs) note(*computed_by(input).node);
  }
  for (const Node* node : forward) note(*node);
  return variables;
}

}  // namespace

std::string RepeatedNames::take(const std::string& name) {
  const int count = ++counts_[name];
  return count == 1 ? name : cat(name, "@", count);
}

void describe_model(Graph& graph, ModelSource source) {
  Nodes ends;
  ends.reserve(source.outputs.size());
  for (const NamedOutput& output : source.outputs) ends.push_back(computed_by(output.output).node);
  const Nodes forward = forward_pass(graph, ends.empty() ? guess_forward_ends(graph) : ends);

  ModelInfo model{.inputs = source.inputs,
                  .outputs = source.outputs,
                  .variables = variables_in_order_of_use(forward, source),
                  .frozen = std::move(source.frozen)};
  LayerFinder(forward, source.layer_paths(forward)).find(model);
  for (const NamedOutputs* list : {&model.inputs, &model.outputs, &model.variables}) {
    for (const auto& [name, output] : *list) model.add_name(name, output);
  }
  for (const Layer& layer : model.layers) model.add_name(layer.name, layer.result);
  // Variables that the outputs do not use get their names too, since the model may still write them, as it does its
  // moving statistics in training.
  for (const Node* node : graph.nodes()) {
    const auto given = source.variable_names.find(node);
    if (given != source.variable_names.end()) model.add_name(given->second, node->output());
  }
  graph.edit_model() = std::move(model);
}

}  // namespace gradscope
