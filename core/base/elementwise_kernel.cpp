#include "core/base/elementwise_kernel.h"

namespace gradscope {

ElementwiseKernel ElementwiseKernels::operator[](DType dtype) const {
  switch (dtype) {
    case DType::float32:
      return float32;
    case DType::float64:
      return float64;
    case DType::int32:
      return int32;
    case DType::int64:
      return int64;
    case DType::boolean:
      return boolean;
    case DType::string:
      return string;
    default:
      return nullptr;
  }
}

}  // namespace gradscope
