#include "core/autodiff/running_sum.h"

#include "core/ops/array/array.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope {
namespace {

/// Returns a tensor with the shape of `tensor` that holds each element's row-major position.
Output element_positions(const Scope& scope, Output tensor) {
  const Shape shape = gradient_spec(tensor).shape;
  const Output sizes = ops::shape_of(scope, tensor);
  const Input count = shape.is_known() ? Input(shape.size()) : Input(ops::prod(scope, sizes, 0));
  return ops::reshape(scope, ops::range(scope, scope.constant(0, DType::int32), count, 1), sizes);
}

}  // namespace

void RunningSum::add(const Scope& scope, Outputs gradients) {
  // The total goes first, because AddN can write its result over its first input.
  gradients.insert(gradients.begin(), total);
  total = scope.add_op("AddN", {gradients}).output();
}

bool RunningSum::add_picked(const Backward& b) {
  const Output picked = b.node().def->pick_rule(b, element_positions(outside, tensor));
  if (!picked) return false;
  const Output flat = ops::reshape(b.scope, total, Dims{-1});
  const Output positions = ops::reshape(b.scope, picked, Dims{-1, 1});
  const Output updates = ops::reshape(b.scope, b.dy(), Dims{-1});
  const Output sum = ops::tensor_scatter_add(b.scope, flat, positions, updates);
  total = ops::reshape(b.scope, sum, ops::shape_of(outside, tensor));
  return true;
}

}  // namespace gradscope
