#pragma once

// The files that define list ops share these helpers.
#include "core/base/tensor_list.h"
#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/list/list.h"

namespace gradscope::ops {

/// Defines a list op that has the attribute `element_dtype`.
inline OpDefiner list_op(Registry& registry, std::string_view name, std::string_view doc, std::string_view inputs,
                         std::string_view outputs) {
  return registry.define(name, doc)
      .signature(inputs, outputs)
      .type("element_dtype", kValues | DTypeSet{DType::variant});
}

/// Reads an `element_shape` input, in which -1 is an unknown size and a scalar -1 is an unknown rank.
Shape element_shape(const Tensor& sizes);
Shape element_shape(ShapeContext& c, size_t input);
/// Declares output 0 to be a list whose items have this shape.
void set_list(ShapeContext& c, const Shape& item_shape);
/// The shape rule of an op whose output 0 is a modified version of the list in input 0.
void same_list(ShapeContext& c);
/// Returns the list in input 0, and refuses it unless it holds the node's `element_dtype`.
const TensorList& typed_list(const KernelContext& k);
/// Moves the list from input 0 to output 0, and returns it for the kernel to modify.
TensorList& changed_list(KernelContext& k);

inline Attrs item_type(const Backward& b) { return b.node().copy_attrs({"element_dtype"}); }

}  // namespace gradscope::ops
