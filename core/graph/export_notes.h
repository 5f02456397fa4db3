#pragma once

#include "core/graph/model_info.h"

// A note is an attribute whose name starts with `_gradscope`, which TensorFlow ignores. Notes carry through a file the
// facts that a GraphDef has no field for.
namespace gradscope {

/// Collects the notes for an export. They link gradient nodes to their forward nodes and to their gradient calls.
class ExportNotes {
 public:
  /// The model's names are noted too if the variables are frozen or the graph has gradients. Otherwise a file is
  /// written back just as it was read.
  ExportNotes(const Graph& graph, bool is_frozen);

  void add_to(Attrs& attrs, const Node& node) const;

 private:
  void append(Output tensor, std::string_view key, const std::string& text);

  std::unordered_map<const Node*, Attrs> notes_;
};

/// Restores the origins of the nodes of a graph that was just read, and its gradient calls.
void read_gradient_notes(Graph& graph);

/// Adds the notes for a node that is exported instead of a variable, and that carries the variable's value.
void note_frozen_variable(Attrs& attrs, const Node& variable);
/// Returns the author's name for the variable that a node declares or was exported for, or null if none is noted.
const std::string* noted_variable_name(const Node& node);
bool is_noted_as_untrained(const Node& node);
/// Whether the node was exported with its variable's value, and so needs no checkpoint.
bool is_noted_as_having_value(const Node& node);

/// Returns the model's inputs and its outputs, under the keys that the notes give them.
std::pair<NamedOutputs, NamedOutputs> noted_signature(const Graph& graph);

}  // namespace gradscope
