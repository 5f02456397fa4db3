#pragma once

#include "core/export/node_list.h"

#include <map>
#include <set>

namespace gradscope {

using VariableValues = std::vector<std::pair<Output, Tensor>>;

/// Writes variables as their values, so that a graph runs without a checkpoint.
///
/// A variable that is only read becomes a constant, and its handles are replaced by that value. A variable that the
/// computation itself writes, such as a moving average or a seed, stays a variable and is reset to its value at the
/// start of each run. Nodes that only initialise, save, restore or train the variables are left out.
class FrozenVariables {
 public:
  /// If `values` is absent, nothing is frozen and every node is kept.
  FrozenVariables(const Graph& graph, const std::optional<VariableValues>& values);

  bool keeps(const Node& top_level) const { return !is_active_ || kept_.contains(&top_level); }
  /// Returns whether the node is a variable that has to be exported by `write_variable`.
  bool replaces(const Node& node) const { return values_.contains(&node); }
  void write_variable(const Node& variable, NodeList& list);

  /// Returns whether the node takes a handle that is exported as a value.
  bool changes(const Node& node) const;
  /// Returns the tensor's spec in the exported graph, where a frozen handle has the spec of its value.
  Spec spec_of(Output tensor) const;
  /// Changes the record of an op on a handle into the equivalent op on a value, such as ResourceGather into Gather.
  void rewrite(const Node& node, NodeRecord& record) const;

 private:
  void choose_nodes(const Graph& graph);
  void note_uses(const Node& node);
  bool is_value(Output tensor) const;

  bool is_active_;
  std::unordered_set<const Node*> kept_;
  std::map<const Node*, Tensor> values_;
  /// These are the keys of the variables that have to stay variables.
  std::set<std::string> stateful_;
  /// Maps the key of each stateful variable that has been exported so far to the name of its handle.
  std::map<std::string, std::string> handles_;
};

}  // namespace gradscope
