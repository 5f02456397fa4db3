#pragma once

#include "core/graph/backward.h"

// Each rule serves every input, and every version, of its op.
namespace gradscope::ops {

Output batch_norm_gradient(const Backward& b);
Output batch_norm_grad_gradient(const Backward& b);

}  // namespace gradscope::ops
