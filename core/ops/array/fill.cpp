// Ops that make a large tensor from a few numbers.
#include <cmath>
#include <limits>

#include "core/kernels/copy.h"
#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

Shape broadcast_to_shape(ShapeContext& c) {
  const Shape& input = c.shape(0);
  Shape wanted = c.sizes(1);
  if (!input.has_rank() || !wanted.has_rank()) return wanted;
  require(input.rank() <= wanted.rank(), "cannot broadcast shape ", input, " to ", wanted, ", which has fewer axes");
  Shape result = wanted;
  for (int64_t axis = -input.rank(); axis < 0; ++axis) {
    if (input[axis] == 1 || input[axis] == kUnknown) continue;
    require(sizes_compatible(input[axis], wanted[axis]), "cannot broadcast shape ", input, " to ", wanted,
            "; counting from the last axis, each size must be the wanted one or 1");
    if (wanted[axis] == kUnknown) result = result.with(wanted.axis(axis), input[axis]);
  }
  return result;
}

/// Sums the gradient of all copies of an input.
Output sum_copies(const Backward& b) { return unbroadcast(b.scope, b.dy(), {b.input(b.wrt), b.output()}, 0); }

/// How many steps of `delta` from `start` stay short of `limit`. Unsigned, since the distance may exceed int64.
template <class T>
uint64_t count_steps(T start, T limit, T delta) {
  if constexpr (std::is_integral_v<T>) {
    const uint64_t distance =
        static_cast<uint64_t>(std::max(start, limit)) - static_cast<uint64_t>(std::min(start, limit));
    const uint64_t step = delta > 0 ? static_cast<uint64_t>(delta) : 0 - static_cast<uint64_t>(delta);
    return distance == 0 ? 0 : (distance - 1) / step + 1;
  } else {
    const T steps = std::ceil((limit - start) / delta);
    return steps < static_cast<T>(0x1p63) ? static_cast<uint64_t>(steps) : std::numeric_limits<uint64_t>::max();
  }
}

int64_t range_length(const Tensor& start, const Tensor& limit, const Tensor& delta) {
  const double from = start.number_at(0);
  const double to = limit.number_at(0);
  const double step = delta.number_at(0);
  require(std::isfinite(from) && std::isfinite(to) && std::isfinite(step), "start, limit and delta must be finite");
  require(step != 0, "delta must not be 0");
  uint64_t steps = 0;
  visit_number(start.dtype(), [&]<class T>() {
    const T first = *start.data<T>();
    const T end = *limit.data<T>();
    require(step > 0 ? first <= end : first >= end, "steps of ", step, " lead from ", from, " away from the limit ", to,
            "; change the sign of delta");
    steps = count_steps(first, end, *delta.data<T>());
  });
  if (steps > std::numeric_limits<int64_t>::max()) {
    fail(Code::resource_exhausted, "the range from ", from, " to ", to, " by ", step, " has too many elements");
  }
  return static_cast<int64_t>(steps);
}

void range_shape(ShapeContext& c) {
  for (size_t i = 0; i < c.input_count(); ++i) c.with_rank(i, 0);
  const Tensor* start = c.value(0);
  const Tensor* limit = c.value(1);
  const Tensor* delta = c.value(2);
  c.set_shape({start && limit && delta ? range_length(*start, *limit, *delta) : kUnknown});
}

void range_kernel(KernelContext& k) {
  visit_number(k.output().dtype(), [&]<class T>() {
    // Every element fits T, but the product on the way to it may not.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    const auto start = static_cast<Wide>(*k.input(0).data<T>());
    const auto delta = static_cast<Wide>(*k.input(2).data<T>());
    const auto count = static_cast<size_t>(k.output().size());
    T* elements = k.output().mutable_data<T>();
    for (size_t i = 0; i < count; ++i) elements[i] = static_cast<T>(start + static_cast<Wide>(i) * delta);
  });
}

}  // namespace

void define_fill_ops(Registry& registry) {
  registry.define("Fill", "A tensor of the given sizes with one value everywhere.")
      .signature("dims: index_type, value: T", "output: T")
      .shape([](ShapeContext& c) {
        c.with_rank(1, 0);
        c.set_shape(c.sizes(0));
      })
      .kernel([](KernelContext& k) { kernels::copy_broadcast(k.input(1), k.output()); })
      .never_fails()
      .gradient(nullptr, sum_copies);

  registry.define("BroadcastTo", "Repeats a tensor along new leading axes and axes of size 1, to reach a shape.")
      .signature("input: T, shape: Tidx", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(broadcast_to_shape(c)); })
      .kernel([](KernelContext& k) { kernels::copy_broadcast(k.input(0), k.output()); })
      .never_fails()
      .gradient(sum_copies);

  registry.define("Range", "The numbers from start, in steps of delta, up to but without limit.")
      .signature("start: Tidx, limit: Tidx, delta: Tidx", "output: Tidx")
      .type("Tidx", kNumbers, DType::int32)
      .shape(range_shape)
      .kernel(range_kernel)
      .never_fails()
      .no_gradient("its inputs decide how many elements there are");
}

}  // namespace gradscope::ops
