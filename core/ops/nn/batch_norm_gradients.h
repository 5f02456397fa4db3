#pragma once

#include "core/graph/backward.h"

// Each rule serves every input, and every version, of its op.
namespace gradscope::ops {

/// The parameters of a batch normalisation: 1 for FusedBatchNorm, 2 for FusedBatchNormV2, and 3 for FusedBatchNormV3.
struct BatchNormVersion {
  int number;
};

Output batch_norm_gradient(const Backward& b);
Output batch_norm_grad_gradient(const Backward& b);

}  // namespace gradscope::ops
