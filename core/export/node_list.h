#pragma once

#include <map>
#include <set>

#include "core/export/exposed_tensors.h"
#include "core/graph/records.h"

namespace gradscope {

/// Hands out `base`, then `base_1`, `base_2`, …, skipping what is taken.
class UniqueNames {
 public:
  void reserve(std::string name) { taken_.insert(std::move(name)); }
  std::string take(const std::string& base);

 private:
  std::set<std::string> taken_;
};

/// Collects the exported nodes of a GraphDef or of one function, and the names that refer to their tensors.
class NodeList {
 public:
  /// `body` is null for the top level.
  NodeList(const Graph& graph, const Body* body, const ExposedTensors& exposed);

  const Body* body() const { return body_; }
  std::vector<NodeRecord>& nodes() { return nodes_; }
  std::string take_name(const std::string& base) { return names_.take(base); }

  /// Makes a param or capture an argument of the function, and returns its name.
  std::string add_argument(Output tensor);
  /// Makes other nodes refer to `tensor` by this spelling.
  void spell_as(Output tensor, std::string spelling) { spellings_[tensor] = std::move(spelling); }

  static std::string name_of(const Node& node) { return std::string(node.local_name()); }
  /// Returns the name that refers to a tensor. A tensor inside a body is named by the extra output of the body's owner.
  std::string spell(Output tensor) const;
  std::vector<std::string> spell_inputs(const Node& node) const;

  // TensorFlow saves a tensor's values in a list. These functions add the nodes for that, and return the list's name.
  std::string add_empty_list(const std::string& name, const Spec& item);
  std::string add_push(const std::string& name, const std::string& list, const std::string& value, const Spec& item);

 private:
  std::string spell_output(const Node& node, int index) const;
  std::string add(const std::string& name, std::string op, std::vector<std::string> inputs, Attrs attrs,
                  std::string_view output);

  const Body* body_;
  const ExposedTensors& exposed_;
  UniqueNames names_;
  std::map<Output, std::string> spellings_;
  std::vector<NodeRecord> nodes_;
};

}  // namespace gradscope
