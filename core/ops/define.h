#pragma once

// What every file that defines ops needs.
#include "core/graph/backward.h"
#include "core/graph/kernel_context.h"
#include "core/graph/shape_context.h"
#include "core/ops/families.h"

namespace gradscope::ops {

/// The rule of an input that reaches the output unchanged.
inline Output pass_dy(const Backward& b) { return b.dy(); }

}  // namespace gradscope::ops
