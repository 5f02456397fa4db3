#include "core/base/tensor_list.h"
#include "core/base/value.h"
#include "core/kernels/copy.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

OpDefiner like_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types) {
  return unary_op(registry, name, doc, types)
      .needs_only_shapes()
      .never_fails()
      .no_gradient("its result does not depend on the values of its input");
}

Tensor zero_list(const TensorList& like) {
  Tensor zeros = TensorList::create(like.dtype(), like.item_shape(), like.length());
  // An unset item reads as zeros, but if the list's item shape is not fully known, only a set item records its shape.
  if (like.item_shape().is_known() && like.dtype() != DType::variant) return zeros;
  for (const auto& [index, item] : like.items()) {
    const bool is_list = item.dtype() == DType::variant;
    TensorList::edit(zeros).set(index,
                                is_list ? zero_list(TensorList::of(item)) : Tensor::zeros(item.dtype(), item.shape()));
  }
  return zeros;
}

void zeros_like_kernel(KernelContext& k) {
  if (k.input(0).dtype() == DType::variant) {
    k.output() = zero_list(TensorList::of(k.input(0)));
  } else {
    fill_zeros(k.output());
  }
}

void fill_ones(Tensor& tensor) {
  const Tensor one = (tensor.dtype() == DType::boolean ? Value(true) : Value(1)).as(tensor.dtype());
  kernels::copy_broadcast(one, tensor);
}

}  // namespace

void define_zeros_and_ones_ops(Registry& registry) {
  like_op(registry, "ZerosLike", "Zeros with the shape and dtype of x.", kValues | DTypeSet{DType::variant})
      .shape([](ShapeContext& c) { c.output(0) = c.spec(0); })
      .kernel(zeros_like_kernel);
  like_op(registry, "OnesLike", "Ones with the shape and dtype of x.", kFixedWidth).kernel([](KernelContext& k) {
    fill_ones(k.output());
  });
}

}  // namespace gradscope::ops
