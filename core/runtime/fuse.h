#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Joins elementwise steps that have one output shape into a FusedKernel.
void fuse(Plan& plan);

}  // namespace gradscope
