#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> mat_mul{"MatMul"};

}  // namespace gradscope::ops
