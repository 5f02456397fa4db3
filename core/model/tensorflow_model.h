#pragma once

#include "core/graph/model_info.h"
#include "core/runtime/session.h"

namespace gradscope {

/// What a MetaGraphDef says about its graph's variables.
struct SavedVariables {
  struct Variable {
    /// This is the author's name for the variable.
    std::string name;
    bool is_trainable = true;
    /// This names the variable's node in a TensorFlow 1 file. TensorFlow 2 binds variables to functions instead.
    std::string node;
  };
  struct Binding {
    std::string function;
    /// For each of the function's last parameters, this is the position of its variable, or -1 if it is not a variable.
    Dims variables;
  };

  std::vector<Variable> variables;
  std::vector<Binding> bindings;
  /// Whether the file has any list of variables. If so, a variable that is not on the list is not trained.
  bool is_listed = false;
};

/// Records the model that a graph from a TensorFlow file holds. If `outputs` is empty, it uses the outputs that an
/// export from gradscope noted, or else everything that the graph computes from its placeholders.
void describe_tensorflow_model(Graph& graph, NamedOutputs inputs, NamedOutputs outputs, const SavedVariables& saved);

/// Runs a SavedModel's init op. The parts of it that cannot run are left out, each with a warning on the graph.
void run_init_op(Graph& graph, Session& session, const Node& init_op);

/// Gives the variables of a model that came without weights their initial values, and adds a warning that says so.
void start_from_initial_values(Graph& graph, Session& session);

}  // namespace gradscope
