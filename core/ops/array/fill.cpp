// Ops that make a large tensor from a few numbers.
#include <cmath>
#include <limits>

#include "core/kernels/copy.h"
#include "core/kernels/promotion.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/reduce.h"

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

Shape tiled_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, c.shape(0), 1);
  const Shape multiples = c.sizes(1);
  if (!multiples.has_rank()) return Shape::of_rank(input.rank());
  Dims dims = multiples.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = multiply_sizes(dims[axis], input.dims()[axis]);
  return dims;
}

/// Tiles with one strided copy, in which each axis is split in two: the tile's number and the position in the tile.
void tile_kernel(KernelContext& k) {
  const Dims multiples = k.input(1).integers();
  const Dims from = kernels::row_major(k.input(0).shape()).strides;
  const Dims to = kernels::row_major(k.output().shape()).strides;
  Dims box;
  kernels::Layout source;
  kernels::Layout target;
  for (size_t axis = 0; axis < multiples.size(); ++axis) {
    const int64_t length = k.input(0).shape().dims()[axis];
    box.insert(box.end(), {multiples[axis], length});
    source.strides.insert(source.strides.end(), {0, from[axis]});
    target.strides.insert(target.strides.end(), {length * to[axis], to[axis]});
  }
  kernels::copy_box(box, k.input(0), source, k.output(), target);
}

/// Reshapes dy so that the tile numbers have axes of their own, and sums over those axes.
Output tile_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Shape& input = b.input().shape();
  if (const auto multiples = known_integers(b.input(1)); multiples && input.is_known()) {
    Dims dims;
    Dims tile_axes;
    for (size_t axis = 0; axis < multiples->size(); ++axis) {
      if ((*multiples)[axis] != 1) {
        tile_axes.push_back(std::ssize(dims));
        dims.push_back((*multiples)[axis]);
      }
      dims.push_back(input.dims()[axis]);
    }
    return tile_axes.empty() ? b.dy() : sum(s, reshape(s, b.dy(), dims), tile_axes);
  }
  const Output sizes = shape_of(s, b.input(), b.input(1).dtype());
  const Output pairs = pack(s, Outputs{b.input(1), sizes}, {{"axis", 1}});
  const Output tiles = reshape(s, b.dy(), reshape(s, pairs, Dims{-1}));
  return sum(s, tiles, range(s, 0, size(s, pairs), 2));
}

/// Counts the steps of `delta` from `start` that stay short of `limit`. The count is unsigned, since it may exceed
/// int64.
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
  using kernels::promoted;
  c.set_shape(
      {start && limit && delta ? range_length(promoted(*start), promoted(*limit), promoted(*delta)) : kUnknown});
}

void range_kernel(KernelContext& k) {
  visit_number(k.output().dtype(), [&]<class T>() {
    // Every element fits T, but `i * delta` may not.
    using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    const auto start = static_cast<Wide>(*k.input(0).data<T>());
    const auto delta = static_cast<Wide>(*k.input(2).data<T>());
    const auto count = static_cast<size_t>(k.output().size());
    T* elements = k.output().mutable_data<T>();
    for (size_t i = 0; i < count; ++i) elements[i] = static_cast<T>(start + static_cast<Wide>(i) * delta);
  });
}

void lin_space_shape(ShapeContext& c) {
  c.with_rank(0, 0);
  c.with_rank(1, 0);
  const auto count = scalar_integer(c, 2);
  require(count.value_or(1) > 0, "num must be positive, but it is ", count.value_or(1));
  c.set_shape({count.value_or(kUnknown)});
}

void lin_space_kernel(KernelContext& k) {
  visit_float(k.output().dtype(), [&]<class T>() {
    const T start = *k.input(0).data<T>();
    const T stop = *k.input(1).data<T>();
    const auto last = static_cast<size_t>(k.output().size() - 1);
    const T step = (stop - start) / static_cast<T>(last);
    T* elements = k.output().mutable_data<T>();
    for (size_t i = 1; i < last; ++i) elements[i] = start + step * static_cast<T>(i);
    elements[last] = stop;
    elements[0] = start;
  });
}

/// Returns the gradient of a scalar input of an op that is linear in two scalars. `weights` is the op's result with
/// that scalar set to 1 and the other set to 0.
Output weighted_total(const Backward& b, Output weights) {
  return unbroadcast(b.scope, mul(b.scope, b.dy(), weights), {b.input(b.wrt), b.output()}, 0);
}

Output lin_space_gradient(const Backward& b) {
  const Output start = b.scope.constant(b.wrt == 0 ? 1 : 0, b.output().dtype());
  return weighted_total(b, lin_space(b.scope, start, b.wrt == 1 ? 1 : 0, b.input(2)));
}

void one_hot_shape(ShapeContext& c) {
  const auto depth = scalar_integer(c, 1);
  require(depth.value_or(0) >= 0, "depth must not be negative, but it is ", depth.value_or(0));
  c.with_rank(2, 0);
  c.with_rank(3, 0);
  const int64_t axis = c.attr<int64_t>("axis");
  require(axis >= -1, "axis must be a position, or -1 for the last, but it is ", axis);
  c.set_shape(with_new_axis(c.shape(0), axis, depth.value_or(kUnknown)));
}

void one_hot_kernel(KernelContext& k) {
  Tensor& out = k.output();
  if (out.size() == 0) return;
  kernels::copy_broadcast(k.input(3), out);
  const int64_t axis = out.shape().axis(k.attr<int64_t>("axis"));
  const int64_t depth = out.dim(axis);
  const int64_t inner = out.shape().slice(axis + 1).size();
  const Dims indices = k.input(0).integers();
  auto index = indices.begin();
  for (int64_t block = 0; block < out.size(); block += depth * inner) {
    for (int64_t i = 0; i < inner; ++i, ++index) {
      if (*index >= 0 && *index < depth) copy_elements(k.input(2), 0, out, block + *index * inner + i, 1);
    }
  }
}

Output one_hot_gradient(const Backward& b) {
  const Output on = b.scope.constant(b.wrt == 2 ? 1 : 0, b.output().dtype());
  const int off = b.wrt == 3 ? 1 : 0;
  return weighted_total(b, one_hot(b.scope, b.input(0), b.input(1), on, off, b.node().copy_attrs({"axis"})));
}

}  // namespace

void define_fill_ops(Registry& registry) {
  registry.define("Fill", "A tensor of the given sizes with one value everywhere.")
      .signature("dims: index_type, value: T", "output: T")
      .shape([](ShapeContext& c) {
        c.with_rank(1, 0);
        c.set_shape(c.sizes(0));
      })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { kernels::copy_broadcast(k.input(1), k.output()); })
      .broadcasts_input(1)
      .never_fails()
      .gradient(nullptr, sum_copies);

  registry.define("BroadcastTo", "Repeats a tensor along new leading axes and axes of size 1, to reach a shape.")
      .signature("input: T, shape: Tidx", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(broadcast_to_shape(c)); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { kernels::copy_broadcast(k.input(0), k.output()); })
      .broadcasts_input(0)
      .never_fails()
      .gradient(sum_copies);

  registry.define("Tile", "Repeats a tensor along each axis, as often as multiples says.")
      .signature("input: T, multiples: Tmultiples", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(tiled_shape(c)); })
      .takes_stored_dtypes()
      .kernel(tile_kernel)
      .never_fails()
      .gradient(tile_gradient);

  registry.define("Range", "The numbers from start, in steps of delta, up to but without limit.")
      .signature("start: Tidx, limit: Tidx, delta: Tidx", "output: Tidx")
      .type("Tidx", kNumbers, DType::int32)
      .shape(range_shape)
      .kernel(range_kernel)
      .never_fails()
      .no_gradient("its inputs decide how many elements there are");

  registry.define("LinSpace", "So many evenly spaced numbers from start to stop, with both.")
      .signature("start: T, stop: T, num: Tidx", "output: T")
      .types(kFloats)
      .shape(lin_space_shape)
      .kernel(lin_space_kernel)
      .never_fails()
      .gradient(lin_space_gradient, lin_space_gradient);

  registry.define("OneHot", "Along a new axis of size depth, on_value at each index and off_value everywhere else.")
      .signature("indices: TI, depth: int32, on_value: T, off_value: T", "output: T")
      .type("TI", kIntegers | DTypeSet{DType::uint8, DType::int8})
      .attr("axis", -1)
      .shape(one_hot_shape)
      .kernel(one_hot_kernel)
      .never_fails()
      .gradient(nullptr, nullptr, one_hot_gradient, one_hot_gradient);
}

}  // namespace gradscope::ops
