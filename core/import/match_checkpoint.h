#pragma once

#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace gradscope {

/// Holds what a checkpoint's index says about one tensor.
struct StoredTensor {
  std::string key;
  DType dtype = DType::unknown;
  Dims shape;
  /// This is the checksum of the tensor's elements, or 0 if the tensor is stored in slices.
  uint32_t checksum = 0;
  /// This is the name of the saved variable, if the checkpoint is object-based and gives it.
  std::string variable_name;
};

/// Identifies the block of a stored tensor that holds a variable's value.
struct CheckpointPart {
  const Node* variable;
  std::string key;
  Dims begin;
  Dims shape;
};

/// Says where each variable lies in a checkpoint. Without `restore_op`, the checkpoint's keys must single out one of
/// the graph's savers. Where no saver fits, variables are matched by name. Refuses the weights of another model.
std::vector<CheckpointPart> match_checkpoint(const Graph& graph, const std::vector<StoredTensor>& stored,
                                             const Node* restore_op = nullptr);

}  // namespace gradscope
