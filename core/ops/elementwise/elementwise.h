#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> add{"Add"};
inline constexpr Builder<2> add_v2{"AddV2"};
inline constexpr Builder<1> add_n{"AddN"};
inline constexpr Builder<2> sub{"Sub"};
inline constexpr Builder<2> mul{"Mul"};
inline constexpr Builder<2> div{"Div"};
inline constexpr Builder<2> real_div{"RealDiv"};
inline constexpr Builder<2> floor_div{"FloorDiv"};
inline constexpr Builder<2> floor_mod{"FloorMod"};
inline constexpr Builder<1> neg{"Neg"};
inline constexpr Builder<1> square{"Square"};
inline constexpr Builder<2> maximum{"Maximum"};
inline constexpr Builder<2> minimum{"Minimum"};

inline constexpr Builder<2> equal{"Equal"};
inline constexpr Builder<2> not_equal{"NotEqual"};
inline constexpr Builder<2> less{"Less"};
inline constexpr Builder<2> less_equal{"LessEqual"};
inline constexpr Builder<2> greater{"Greater"};
inline constexpr Builder<2> greater_equal{"GreaterEqual"};
inline constexpr Builder<2> logical_and{"LogicalAnd"};
inline constexpr Builder<2> logical_or{"LogicalOr"};
inline constexpr Builder<1> logical_not{"LogicalNot"};
inline constexpr Builder<3> select{"Select"};
inline constexpr Builder<3> select_v2{"SelectV2"};

Output cast(const Scope& scope, const Input& x, DType dtype);
inline constexpr Builder<1> zeros_like{"ZerosLike"};
inline constexpr Builder<1> ones_like{"OnesLike"};

}  // namespace gradscope::ops
