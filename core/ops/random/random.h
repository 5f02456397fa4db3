#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

// Each of these ops takes a shape as its input, the attribute `dtype`, and optionally `seed` and `seed2`.
inline constexpr Builder<1> random_uniform{"RandomUniform"};
inline constexpr Builder<1> random_standard_normal{"RandomStandardNormal"};
inline constexpr Builder<1> truncated_normal{"TruncatedNormal"};

}  // namespace gradscope::ops
