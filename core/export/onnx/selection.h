#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/graph/model_info.h"
#include "core/runtime/session.h"

namespace gradscope::onnx_export {

/// Selects the part of a graph that is needed to compute some outputs from some inputs.
///
/// Calls are inlined, so their nodes count as part of the graph around them. Arithmetic on constants and on known sizes
/// is folded here, since ONNX takes as attributes many values that TensorFlow takes as inputs.
class Selection {
 public:
  Selection(const NamedOutputs& inputs, const NamedOutputs& outputs);

  /// Lists the nodes in dependency order, with an owner after the nodes of its bodies. Some may not be needed.
  const Nodes& nodes() const { return order_; }
  /// Follows a tensor back to its source, through the params and results of bodies that only pass it on.
  Output resolve(Output tensor) const;
  /// Returns the tensor's value if it is a constant, or is small and known before the run. Returns null otherwise.
  const Tensor* value(Output tensor) const;
  /// Returns whether the tensor has to be computed.
  bool needs(Output tensor) const { return needed_.contains(tensor); }
  bool needs(const Node& node) const { return needed_nodes_.contains(&node); }
  /// Returns the tensors inside a branch or loop whose values are needed outside it.
  const Outputs& saved_by(const Node& owner) { return saved_[&owner]; }

 private:
  Output passed_on(Output tensor) const;
  Nodes sources_of(const Node& node) const;
  void put_in_order(const Node& last);
  void fold(const Node& node);
  void mark_needed(Outputs waiting);
  void need_node(const Node& node, Outputs& waiting);

  std::unordered_set<Output> given_;
  std::unordered_set<const Node*> visited_;
  Nodes order_;
  std::map<Output, Tensor> values_;
  std::unordered_set<Output> needed_;
  std::unordered_set<const Node*> needed_nodes_;
  std::unordered_map<const Node*, Outputs> saved_;
};

}  // namespace gradscope::onnx_export
