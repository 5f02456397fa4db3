#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<1> shape{"Shape"};
inline constexpr Builder<1> size{"Size"};
inline constexpr Builder<1> rank{"Rank"};
inline constexpr Builder<2, Outputs> broadcast_gradient_args{"BroadcastGradientArgs"};

inline constexpr Builder<2> reshape{"Reshape"};
inline constexpr Builder<2> expand_dims{"ExpandDims"};
inline constexpr Builder<1> squeeze{"Squeeze"};

inline constexpr Builder<2> fill{"Fill"};
inline constexpr Builder<3> range{"Range"};
inline constexpr Builder<2> broadcast_to{"BroadcastTo"};

inline constexpr Builder<3> slice{"Slice"};
inline constexpr Builder<2> pad{"Pad"};
inline constexpr Builder<2> transpose{"Transpose"};
inline constexpr Builder<1> invert_permutation{"InvertPermutation"};

inline constexpr Builder<2> concat_v2{"ConcatV2"};
inline constexpr Builder<3, Outputs> split_v{"SplitV"};
inline constexpr Builder<1> pack{"Pack"};
inline constexpr Builder<1, Outputs> unpack{"Unpack"};

}  // namespace gradscope::ops
