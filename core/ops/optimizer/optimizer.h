#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<3> apply_gradient_descent{"ApplyGradientDescent"};
inline constexpr Builder<5> apply_momentum{"ApplyMomentum"};
inline constexpr Builder<10> apply_adam{"ApplyAdam"};
inline constexpr Builder<3, const Node*> resource_apply_gradient_descent{"ResourceApplyGradientDescent"};
inline constexpr Builder<5, const Node*> resource_apply_momentum{"ResourceApplyMomentum"};
inline constexpr Builder<10, const Node*> resource_apply_adam{"ResourceApplyAdam"};

}  // namespace gradscope::ops
