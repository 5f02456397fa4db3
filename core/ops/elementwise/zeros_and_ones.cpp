#include <algorithm>

#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

OpDefiner like_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types) {
  return unary_op(registry, name, doc, types)
      .needs_only_shapes()
      .never_fails()
      .no_gradient("its result does not depend on the values of its input");
}

void fill_ones(Tensor& tensor) {
  visit_among<float, double, int32_t, int64_t, bool>(
      tensor.dtype(), [&]<class T>() { std::fill_n(tensor.mutable_data<T>(), tensor.size(), T{1}); });
}

}  // namespace

void define_zeros_and_ones_ops(Registry& registry) {
  like_op(registry, "ZerosLike", "Zeros with the shape and dtype of x.", kValues).kernel([](KernelContext& k) {
    fill_zeros(k.output());
  });
  like_op(registry, "OnesLike", "Ones with the shape and dtype of x.", kNumbersAndBool).kernel([](KernelContext& k) {
    fill_ones(k.output());
  });
}

}  // namespace gradscope::ops
