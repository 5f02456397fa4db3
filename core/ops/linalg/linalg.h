#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> mat_mul{"MatMul"};
inline constexpr Builder<2> batch_mat_mul{"BatchMatMul"};
inline constexpr Builder<2> batch_mat_mul_v2{"BatchMatMulV2"};
inline constexpr Builder<1> einsum{"Einsum"};

}  // namespace gradscope::ops
