#pragma once

#include <map>

#include "core/import/onnx/node_order.h"

namespace gradscope::onnx {

enum class InitializerRole : uint8_t {
  /// Integers, scalars and settings, such as the scales of a Resize, become constants.
  constant,
  /// A buffer is a variable that is not trained, such as a running mean or a mask.
  buffer,
  weight,
};

/// Decides whether each initialiser of the main graph is a constant, a buffer or a weight. Files seldom say so, and the
/// role mostly follows from how the initialiser is used.
class InitializerRoles {
 public:
  InitializerRoles(const ModelRecord& model, const NodeRecords& nodes);

  InitializerRole of(const std::string& name, const Tensor& value) const;
  /// Returns the weight that a Constant node holds, or null. Some converters write weights as Constant nodes.
  const Tensor* weight_in(const NodeRecord& node) const;

 private:
  struct Uses {
    /// This is true if the tensor is used to compute a shape or the scales of a Resize.
    bool as_size = false;
    bool as_setting = false;
    bool as_statistic = false;
    bool as_parameter = false;
    /// This is the kind that the file's metadata gives the tensor: `PARAMETER`, `BUFFER` or `CONSTANT_TENSOR`.
    std::string kind;
  };

  void note_uses(const NodeRecords& nodes);
  void note_kinds(const GraphRecord& graph);
  Uses uses_of(const std::string& name) const;

  std::map<std::string, Uses> uses_;
  /// This is true for a file from PyTorch's TorchScript exporter. That exporter writes its own constants as nodes, so
  /// even a scalar initialiser comes from the model's author.
  bool is_torchscript_;
  bool has_weights_in_nodes_ = false;
};

}  // namespace gradscope::onnx
