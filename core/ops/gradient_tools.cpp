#include "core/ops/gradient_tools.h"

#include <numeric>
#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {
namespace {

const Shape& value_shape(Output x) { return x.dtype() == DType::resource ? x.spec().held_shape : x.shape(); }

/// Returns whether the element count determines every unknown size, so that Reshape can take the shape as it is.
bool is_valid_reshape_target(const Shape& partial) {
  const Dims& dims = partial.dims();
  return partial.is_known() || (std::ranges::count(dims, kUnknown) == 1 && std::ranges::count(dims, 0) == 0);
}

/// The axes of a broadcast result along which one operand is repeated.
struct BroadcastAxes {
  /// The axes that the operand lacks.
  Dims leading;
  /// The axes on which the operand has size 1.
  Dims stretched;
};

/// Returns the axes along which `x` is broadcast against the other operands, or nothing if only a run can tell.
std::optional<BroadcastAxes> find_broadcast_axes(Output x, const Outputs& operands) {
  Shape others;
  for (const Output operand : operands) {
    if (operand != x) others = broadcast(others, operand.shape());
  }
  if (others.rank() == 0) return BroadcastAxes{};
  const Shape& own = x.shape();
  if (!own.has_rank() || !others.has_rank()) return std::nullopt;

  BroadcastAxes axes;
  const int64_t result_rank = std::max(own.rank(), others.rank());
  for (int64_t back = others.rank(); back > 0; --back) {
    if (back > own.rank()) {
      axes.leading.push_back(result_rank - back);
    } else if (others[-back] != 1) {
      if (own[-back] == kUnknown) return std::nullopt;
      if (own[-back] == 1) axes.stretched.push_back(result_rank - back);
    }
  }
  return axes;
}

/// The axes of `dy` to sum over, worked out when the graph runs.
Output broadcast_axes_at_run_time(const Scope& scope, Output dy, const Outputs& operands, size_t which) {
  // Both operands of a binary op use the same arguments in the same order, so that one node can serve both.
  const bool is_binary = operands.size() == 2;
  const Output first = shape_of(scope, operands[is_binary ? 0 : which]);
  const Output second = shape_of(scope, is_binary ? operands[1] : dy);
  return broadcast_gradient_args(scope, first, second)[is_binary ? which : 0];
}

}  // namespace

std::optional<Dims> known_integers(Output x) {
  const Tensor* value = constant_value(x);
  if (!value) return std::nullopt;
  return value->integers();
}

Output as_int32(const Scope& scope, Output x) { return x.dtype() == DType::int32 ? x : cast(scope, x, DType::int32); }

Output widened(const Scope& scope, Output x) {
  return kFloats.contains(x.dtype()) && x.dtype() != DType::float64 ? cast(scope, x, DType::float64) : x;
}

Output at_least_float32(const Scope& scope, Output x) {
  return kHalves.contains(x.dtype()) ? cast(scope, x, DType::float32) : x;
}

Output cast_like(const Scope& scope, Output value, Output like) {
  return value.dtype() == like.dtype() ? value : cast(scope, value, like.dtype());
}

Output quotient(const Scope& scope, Output x, const Input& y) {
  return (kFloats.contains(x.dtype()) ? real_div : div)(scope, x, y);
}

Output shape_of(const Scope& scope, Output x, DType dtype) {
  if (value_shape(x).is_known()) return scope.constant(value_shape(x).dims(), dtype);
  return scope.add_op(x.dtype() == DType::resource ? "VariableShape" : "Shape", {x}, {{"out_type", dtype}}).output();
}

Output all_axes(const Scope& scope, Output x) {
  if (!x.shape().has_rank()) return scope.add_op("Range", {0, scope.add_op("Rank", {x}).output(), 1}).output();
  Dims axes(static_cast<size_t>(x.shape().rank()));
  std::iota(axes.begin(), axes.end(), 0);
  return scope.constant(axes, DType::int32);
}

Output reversed_axes(const Scope& scope, Output x) {
  if (!x.shape().has_rank()) return scope.add_op("ReverseV2", {all_axes(scope, x), Dims{0}}).output();
  Dims axes(static_cast<size_t>(x.shape().rank()));
  std::iota(axes.rbegin(), axes.rend(), 0);
  return scope.constant(axes, DType::int32);
}

Output reshape_like(const Scope& scope, Output value, Output like) {
  const Shape& wanted = value_shape(like);
  if (!is_valid_reshape_target(wanted)) return reshape(scope, value, shape_of(scope, like));
  return value.shape() == wanted ? value : reshape(scope, value, wanted.dims());
}

Output unbroadcast(const Scope& scope, Output dy, const Outputs& operands, size_t which) {
  const Output x = operands[which];
  const std::optional<BroadcastAxes> axes = find_broadcast_axes(x, operands);
  if (!axes) {
    const Output summed = sum(scope, dy, broadcast_axes_at_run_time(scope, dy, operands, which));
    return x.shape().rank() == 0 ? summed : reshape(scope, summed, shape_of(scope, x));
  }
  if (!axes->stretched.empty()) dy = sum(scope, dy, axes->stretched, {{"keep_dims", true}});
  if (!axes->leading.empty()) dy = sum(scope, dy, axes->leading);
  return dy;
}

}  // namespace gradscope::ops
