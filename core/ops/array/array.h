#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<1> shape{"Shape"};
inline constexpr Builder<1, Outputs> shape_n{"ShapeN"};
inline constexpr Builder<1> size{"Size"};
inline constexpr Builder<1> rank{"Rank"};
inline constexpr Builder<2> broadcast_args{"BroadcastArgs"};
inline constexpr Builder<2, Outputs> broadcast_gradient_args{"BroadcastGradientArgs"};
inline constexpr Builder<2, Outputs> concat_offset{"ConcatOffset"};

inline constexpr Builder<2> reshape{"Reshape"};
inline constexpr Builder<2> expand_dims{"ExpandDims"};
inline constexpr Builder<1> squeeze{"Squeeze"};

inline constexpr Builder<2> fill{"Fill"};
inline constexpr Builder<3> range{"Range"};
inline constexpr Builder<3> lin_space{"LinSpace"};
inline constexpr Builder<4> one_hot{"OneHot"};
inline constexpr Builder<2> broadcast_to{"BroadcastTo"};
inline constexpr Builder<2> tile{"Tile"};

inline constexpr Builder<3> slice{"Slice"};
inline constexpr Builder<4> strided_slice{"StridedSlice"};
inline constexpr Builder<5> strided_slice_grad{"StridedSliceGrad"};
inline constexpr Builder<3> matrix_band_part{"MatrixBandPart"};
inline constexpr Builder<5> matrix_diag_v3{"MatrixDiagV3"};
inline constexpr Builder<3> matrix_diag_part_v3{"MatrixDiagPartV3"};
inline constexpr Builder<3> matrix_set_diag_v3{"MatrixSetDiagV3"};

inline constexpr Builder<2> pad{"Pad"};
inline constexpr Builder<3> pad_v2{"PadV2"};
inline constexpr Builder<2> mirror_pad{"MirrorPad"};
inline constexpr Builder<2> mirror_pad_grad{"MirrorPadGrad"};

inline constexpr Builder<2> transpose{"Transpose"};
inline constexpr Builder<1> invert_permutation{"InvertPermutation"};
inline constexpr Builder<2> reverse_v2{"ReverseV2"};
inline constexpr Builder<2> reverse_sequence{"ReverseSequence"};
inline constexpr Builder<3> roll{"Roll"};
inline constexpr Builder<1> space_to_depth{"SpaceToDepth"};
inline constexpr Builder<1> depth_to_space{"DepthToSpace"};
inline constexpr Builder<3> space_to_batch_nd{"SpaceToBatchND"};
inline constexpr Builder<3> batch_to_space_nd{"BatchToSpaceND"};

inline constexpr Builder<2> concat{"Concat"};
inline constexpr Builder<2> concat_v2{"ConcatV2"};
inline constexpr Builder<2, Outputs> split{"Split"};
inline constexpr Builder<3, Outputs> split_v{"SplitV"};
inline constexpr Builder<1> pack{"Pack"};
inline constexpr Builder<1, Outputs> unpack{"Unpack"};

}  // namespace gradscope::ops
