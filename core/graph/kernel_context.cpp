#include "core/graph/kernel_context.h"

namespace gradscope {

Tensor& KernelContext::output_from(size_t input) {
  const Tensor& source = inputs_[input];
  if (output().storage() != source.storage()) copy_elements(source, 0, output(), 0, source.size());
  return output();
}

}  // namespace gradscope
