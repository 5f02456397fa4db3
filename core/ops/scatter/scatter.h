#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

inline constexpr Builder<2> gather_nd{"GatherNd"};
inline constexpr Builder<3> scatter_nd{"ScatterNd"};

inline constexpr Builder<3> tensor_scatter_update{"TensorScatterUpdate"};
inline constexpr Builder<3> tensor_scatter_add{"TensorScatterAdd"};
inline constexpr Builder<3> tensor_scatter_sub{"TensorScatterSub"};
inline constexpr Builder<3> tensor_scatter_min{"TensorScatterMin"};
inline constexpr Builder<3> tensor_scatter_max{"TensorScatterMax"};

inline constexpr Builder<3> scatter_nd_update{"ScatterNdUpdate"};
inline constexpr Builder<3> scatter_nd_add{"ScatterNdAdd"};
inline constexpr Builder<3> scatter_nd_sub{"ScatterNdSub"};
inline constexpr Builder<3> scatter_nd_mul{"ScatterNdMul"};
inline constexpr Builder<3> scatter_nd_div{"ScatterNdDiv"};
inline constexpr Builder<3> scatter_nd_min{"ScatterNdMin"};
inline constexpr Builder<3> scatter_nd_max{"ScatterNdMax"};

inline constexpr Builder<3, const Node*> resource_scatter_nd_update{"ResourceScatterNdUpdate"};
inline constexpr Builder<3, const Node*> resource_scatter_nd_add{"ResourceScatterNdAdd"};
inline constexpr Builder<3, const Node*> resource_scatter_nd_sub{"ResourceScatterNdSub"};
inline constexpr Builder<3, const Node*> resource_scatter_nd_min{"ResourceScatterNdMin"};
inline constexpr Builder<3, const Node*> resource_scatter_nd_max{"ResourceScatterNdMax"};

}  // namespace gradscope::ops
