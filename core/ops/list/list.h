#pragma once

#include "core/graph/builder.h"

namespace gradscope::ops {

/// Encodes a shape as list ops take it, with -1 for an unknown size and a scalar -1 for an unknown rank.
inline Input element_shape_input(const Shape& shape) { return shape.has_rank() ? Input(shape.dims()) : Input(-1); }

// The ops that make a list or read items take the attribute `element_dtype`.
inline constexpr Builder<2> empty_tensor_list{"EmptyTensorList"};
inline constexpr Builder<2> tensor_list_reserve{"TensorListReserve"};
inline constexpr Builder<1> tensor_list_length{"TensorListLength"};
inline constexpr Builder<1> tensor_list_element_shape{"TensorListElementShape"};
inline constexpr Builder<2> tensor_list_resize{"TensorListResize"};
inline constexpr Builder<2> tensor_list_push_back{"TensorListPushBack"};
inline constexpr Builder<2, Outputs> tensor_list_pop_back{"TensorListPopBack"};
inline constexpr Builder<3> tensor_list_get_item{"TensorListGetItem"};
inline constexpr Builder<3> tensor_list_set_item{"TensorListSetItem"};

inline constexpr Builder<2> tensor_list_from_tensor{"TensorListFromTensor"};
inline constexpr Builder<2> tensor_list_stack{"TensorListStack"};
inline constexpr Builder<3> tensor_list_gather{"TensorListGather"};
inline constexpr Builder<4> tensor_list_scatter_v2{"TensorListScatterV2"};
inline constexpr Builder<3> tensor_list_scatter_into_existing_list{"TensorListScatterIntoExistingList"};
inline constexpr Builder<3, Outputs> tensor_list_concat_v2{"TensorListConcatV2"};
inline constexpr Builder<3> tensor_list_split{"TensorListSplit"};

}  // namespace gradscope::ops
