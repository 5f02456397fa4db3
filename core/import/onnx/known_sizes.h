#pragma once

#include <map>

#include "core/import/onnx/symbolic_size.h"
#include "core/runtime/session.h"

namespace gradscope::onnx {

/// Does symbolic shape inference during an import, so that `x.view(x.size(0), -1)` keeps the sizes that are known.
///
/// Exporters write such a line as a chain of Shape, Gather, Concat and Reshape, and ordinary shape rules lose track of
/// the sizes along it. This class looks at each new node once. A small tensor that depends only on constants and known
/// sizes is computed outright. For any other small integer tensor, and for every shape, each element is kept as a
/// SymbolicSize such as 12 · batch. Unknowns can then cancel, and each size that comes out constant is written into the
/// node's output shape.
class KnownSizes {
 public:
  explicit KnownSizes(Graph& graph) : graph_(graph), session_(graph, {.optimize = false}) {}

  /// Analyses the nodes that were added since the last call.
  void analyze_new_nodes();
  /// Names the dynamic axes of a newly added placeholder. Axes with the same name are taken to have the same size.
  void name_sizes(Output input, const std::vector<std::string>& names);

  // Asking for a value or for elements pins the nodes that they were computed from, which means that those nodes can no
  // longer be fed. Anything built on the answer would otherwise be wrong.

  /// Returns the tensor's value, or null unless every element is known.
  const Tensor* value(Output tensor);
  /// Returns the elements of a small integer or boolean tensor, or null for any other tensor.
  const SymbolicSizes* elements(Output tensor);
  /// Returns the size of each axis, or null if the rank is not known.
  const SymbolicSizes* sizes(Output tensor);

 private:
  struct Facts {
    std::optional<SymbolicSizes> sizes;
    std::optional<SymbolicSizes> elements;
    Tensor value;
    /// This is true if nothing is known about the elements, in which case their sources need no pinning.
    bool is_opaque = true;
  };

  Facts& facts(Output tensor);
  SymbolicSize new_unknown(bool is_size);
  void pin_sources(Output tensor);

  void analyze(const Node& node);
  void refine_by_known_values(const Node& node);
  std::optional<SymbolicSizes> sizes_from_operand(const Node& node);
  std::optional<SymbolicSizes> broadcast_sizes(const std::vector<const SymbolicSizes*>& operands);
  std::vector<std::optional<SymbolicSizes>> sizes_by_probing(const Node& node);
  void set_sizes(Output tensor, const std::optional<SymbolicSizes>& found);

  std::vector<Tensor> evaluate(const Node& node, std::vector<Tensor> inputs);
  bool compute_values(const Node& node);
  std::optional<SymbolicSizes> find_elements(const Node& node);
  std::optional<SymbolicSizes> moved_elements(const Node& node, size_t data_inputs, size_t skipped);
  std::optional<SymbolicSizes> elementwise(const Node& node);
  void set_elements(Output tensor, std::optional<SymbolicSizes> found);

  Graph& graph_;
  Session session_;
  uint32_t next_id_ = 0;
  uint32_t unknown_count_ = 0;
  /// The key is the node's id, which is never reused, even after a rollback.
  std::map<uint32_t, std::vector<Facts>> facts_;
  std::map<std::string, SymbolicSize> named_sizes_;
};

}  // namespace gradscope::onnx
