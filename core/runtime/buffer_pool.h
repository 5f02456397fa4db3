#pragma once

#include <vector>

#include "core/base/tensor.h"

namespace gradscope {

/// Recycles the blocks of tensors that a run is done with, so that a repeated run allocates few or none.
class BufferPool {
 public:
  Tensor take(DType dtype, const Shape& shape);
  /// Empties the tensor, and keeps its block if nothing else has it.
  void give(Tensor& tensor);
  void clear();

 private:
  /// The idle blocks of each size class. The block given last is taken first, as it is the likeliest to be in the
  /// cache.
  std::vector<std::vector<std::shared_ptr<Storage>>> idle_;
  size_t idle_bytes_ = 0;
};

}  // namespace gradscope
