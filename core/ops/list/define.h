#pragma once

// What the files that define list ops share.
#include "core/base/tensor_list.h"
#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/list/list.h"

namespace gradscope::ops {

/// A list op that has the attribute `element_dtype`.
inline OpDefiner list_op(Registry& registry, std::string_view name, std::string_view doc, std::string_view inputs,
                         std::string_view outputs) {
  return registry.define(name, doc)
      .signature(inputs, outputs)
      .type("element_dtype", kValues | DTypeSet{DType::variant});
}

/// An `element_shape` input: -1 for an unknown size, and a lone -1 for an unknown rank.
Shape element_shape(const Tensor& sizes);
Shape element_shape(ShapeContext& c, size_t input);
/// Makes output 0 a list with items like this.
void set_list(ShapeContext& c, const Shape& item_shape);
/// The rule of an op whose output 0 is its input 0, changed.
void same_list(ShapeContext& c);
/// Input 0, refused unless it holds the node's `element_dtype`.
const TensorList& typed_list(const KernelContext& k);
/// Makes output 0 the list that was input 0, to be changed.
TensorList& changed_list(KernelContext& k);

inline Attrs item_type(const Backward& b) { return b.node().copy_attrs({"element_dtype"}); }

}  // namespace gradscope::ops
