#pragma once

#include <optional>

#include "core/graph/scope.h"

// This file says which tensors are variables, which of them are the same variable, and what a node does with them.
namespace gradscope {

/// Whether the tensor is a VariableV2 itself, which ops may also take as its value.
bool is_ref(Output tensor);
/// Whether the tensor is a variable, either a resource or a VariableV2. A run holds both kinds as handles.
bool is_variable(Output tensor);
/// Whether the node takes this input as a variable rather than as a value.
bool takes_variable(const Node& node, size_t input);

/// Returns the key that identifies a variable. Declarations with the same `shared_name` and `container` share a key.
std::string variable_key(const Node& declaration);

/// A variable that a node uses: one of its inputs, or one that is declared inside its bodies.
struct VariableUse {
  std::optional<size_t> input;
  const Node* declaration = nullptr;
  bool is_written = false;
};

/// Lists the variables that a node uses. Two entries may turn out to be the same variable.
std::vector<VariableUse> variables_used(const Node& node);

/// Adds an Identity that reads a VariableV2, and sees the same writes as a node with these inputs and control inputs.
/// That makes the value a tensor of its own, which a gradient can use whatever is written later.
Output add_explicit_read(const Scope& scope, Output ref, const Outputs& inputs, const Nodes& control_inputs);

}  // namespace gradscope
