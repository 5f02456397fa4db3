#pragma once

#include <map>

#include "core/graph/model_info.h"
#include "core/import/onnx/translation.h"

namespace gradscope::onnx {

/// A namespace holds the tensors that the nodes of one graph or function can refer to by name.
struct Namespace {
  const GraphRecord& graph;
  /// For a subgraph, this is the namespace of the enclosing graph. It is null for a function, which captures nothing.
  const Namespace* around = nullptr;
  const Opsets& opsets;
  /// Inside a function, these are the attributes of its call.
  const std::vector<Attribute>& call_attributes;
  std::map<std::string, Output> tensors;
  /// Indexes the graph's declarations by tensor name. It is filled when first needed.
  std::map<std::string_view, const ValueRecord*> declared;

  /// Looks the name up here and in the enclosing graphs. Returns none if there is no such tensor.
  Output find(const std::string& name) const;
};

/// Translates ONNX nodes one at a time. A call of one of the model's functions is inlined, and any other node goes to
/// its entry in the op tables. Each node is translated in a transaction, so that a failure can be rolled back.
class Translator {
 public:
  Translator(Graph& graph, const ModelRecord& model);

  KnownSizes& known() { return known_; }

  /// Adds the node's ops under a scope of its own inside `scope`, and gives its outputs their names. If it cannot be
  /// translated, adds one unsupported node instead.
  void translate(const NodeRecord& node, const Scope& scope, Namespace& names);
  /// Adds a node that cannot run, for a tensor that the file lacks or that the core cannot hold.
  static Output add_missing(const Scope& scope, const std::string& name, const std::string& reason);

  /// Maps the id of each graph node to the ONNX node that it was translated from.
  const std::map<uint32_t, std::shared_ptr<const NodeSource>>& sources() const { return sources_; }

 private:
  Outputs build(const NodeRecord& node, const Scope& scope, Namespace& names);
  Outputs translate_graph(Namespace names, const Scope& scope, const Outputs& inputs);
  Outputs add_unsupported(const NodeRecord& record, const Scope& scope, Namespace& names, const std::string& reason);

  Graph& graph_;
  const ModelRecord& model_;
  KnownSizes known_;
  std::map<std::string, const FunctionRecord*> functions_;
  std::map<uint32_t, std::shared_ptr<const NodeSource>> sources_;
  int depth_ = 0;
  size_t translated_count_ = 0;
};

}  // namespace gradscope::onnx
