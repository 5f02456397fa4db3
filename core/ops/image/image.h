#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> conv2d{"Conv2D"};
inline constexpr Builder<3> conv2d_backprop_input{"Conv2DBackpropInput"};
inline constexpr Builder<3> conv2d_backprop_filter{"Conv2DBackpropFilter"};
inline constexpr Builder<2> conv3d{"Conv3D"};
inline constexpr Builder<3> conv3d_backprop_input_v2{"Conv3DBackpropInputV2"};
inline constexpr Builder<3> conv3d_backprop_filter_v2{"Conv3DBackpropFilterV2"};
inline constexpr Builder<2> depthwise_conv2d_native{"DepthwiseConv2dNative"};
inline constexpr Builder<3> depthwise_conv2d_native_backprop_input{"DepthwiseConv2dNativeBackpropInput"};
inline constexpr Builder<3> depthwise_conv2d_native_backprop_filter{"DepthwiseConv2dNativeBackpropFilter"};

inline constexpr Builder<1> max_pool{"MaxPool"};
inline constexpr Builder<3> max_pool_grad{"MaxPoolGrad"};
inline constexpr Builder<3> max_pool_grad_grad{"MaxPoolGradGrad"};
inline constexpr Builder<1> avg_pool{"AvgPool"};
inline constexpr Builder<2> avg_pool_grad{"AvgPoolGrad"};

inline constexpr Builder<1> max_pool3d{"MaxPool3D"};
inline constexpr Builder<3> max_pool3d_grad{"MaxPool3DGrad"};
inline constexpr Builder<3> max_pool3d_grad_grad{"MaxPool3DGradGrad"};
inline constexpr Builder<1> avg_pool3d{"AvgPool3D"};
inline constexpr Builder<2> avg_pool3d_grad{"AvgPool3DGrad"};

inline constexpr Builder<2> resize_bilinear{"ResizeBilinear"};
inline constexpr Builder<2> resize_bilinear_grad{"ResizeBilinearGrad"};
inline constexpr Builder<2> resize_nearest_neighbor{"ResizeNearestNeighbor"};
inline constexpr Builder<2> resize_nearest_neighbor_grad{"ResizeNearestNeighborGrad"};

}  // namespace gradscope::ops
