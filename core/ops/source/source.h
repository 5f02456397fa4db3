#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

Output placeholder(const Scope& scope, DType dtype, const Shape& shape = Shape::unknown());
inline constexpr Builder<0, const Node*> no_op{"NoOp"};
inline constexpr Builder<1> identity{"Identity"};
inline constexpr Builder<1> stop_gradient{"StopGradient"};

}  // namespace gradscope::ops
