#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

Output placeholder(const Scope& scope, DType dtype, const Shape& shape = Shape::unknown());
inline constexpr Builder<0, const Node*> no_op{"NoOp"};
inline constexpr Builder<1> identity{"Identity"};
inline constexpr Builder<1> stop_gradient{"StopGradient"};
inline constexpr Builder<1, Outputs> identity_n{"IdentityN"};
inline constexpr Builder<1> prevent_gradient{"PreventGradient"};
inline constexpr Builder<1> placeholder_with_default{"PlaceholderWithDefault"};

inline constexpr Builder<2, const Node*> assert_that{"Assert"};
inline constexpr Builder<1> check_numerics{"CheckNumerics"};
inline constexpr Builder<1> ensure_shape{"EnsureShape"};

}  // namespace gradscope::ops
