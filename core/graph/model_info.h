#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/graph/graph.h"

// This file describes a graph as its author knows it: by the names of its inputs, outputs, weights and layers.
namespace gradscope {

struct NamedOutput {
  std::string name;
  Output output;
};

using NamedOutputs = std::vector<NamedOutput>;

struct Layer {
  std::string name;
  Output result;
  /// The position in `ModelInfo::layers` of the layer that contains this one.
  std::optional<size_t> parent;
};

/// The node of another format, such as ONNX, that some of the graph's nodes were translated from.
struct NodeSource {
  std::string op;
  std::string name;
  /// The line of Python that made it, as `file:line: code`. Empty if the file does not say.
  std::string line;
};

/// What a file says about its model. It is empty for a graph that did not come from a file.
struct ModelInfo {
  NamedOutputs inputs;
  NamedOutputs outputs;
  /// The variables that the outputs use, in order of first use.
  NamedOutputs variables;
  /// The layers are in the order of their results, so a layer comes after its parts.
  std::vector<Layer> layers;
  /// The position of the innermost layer of each node. A variable belongs to the layer that first uses it.
  std::unordered_map<const Node*, size_t> layer_positions;
  /// The file's variables that it does not list as trainable.
  std::unordered_set<const Node*> frozen;
  bool is_from_onnx = false;
  std::unordered_map<const Node*, std::shared_ptr<const NodeSource>> sources;

  /// Records an author's name for a tensor. If a name is given twice, the first tensor keeps it. If a tensor has two
  /// names, the first is the one shown.
  void add_name(const std::string& name, Output tensor);
  std::unordered_map<std::string, Output> tensors_by_name;
  std::unordered_map<Output, std::string> names_by_tensor;
};

/// Returns the tensor that a user means by a name. A node's name wins over a name that the model's author gave, except
/// that the author's name for a variable wins over a variable node that the model does not use. `a:0` always means the
/// node.
Output resolve_name(const Graph& graph, std::string_view name);

/// Returns the author's name for a tensor, or null if there is none.
const std::string* author_name(Output tensor);
/// Returns what to call a tensor in a message: the author's name for it, or else its name in the graph.
std::string display_name(Output tensor);

/// Returns the innermost layer that a node lies in, or null if there is none.
const Layer* layer_of(const Node& node);

/// Returns what a node was translated from, or null. A gradient node has the source of its forward node.
const NodeSource* source_of(const Node& node);
/// Returns a sentence to end a message about the node, such as ` It comes from model.py:26: y = x.log()`. It is empty
/// if the line is not known.
std::string source_line_sentence(const Node& node);

/// Whether a variable holds floats, and is not one that its file leaves out of training.
bool is_trainable(const Node& variable);

}  // namespace gradscope
