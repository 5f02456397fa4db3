// These ops gather along one axis. With batch axes B, params is [B, outer, axis, inner], indices is [B, picks], and the
// result is [B, outer, picks, inner].
#include <numeric>

#include "core/base/limits.h"
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/indexing.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope::ops {
namespace {

int64_t batch_dims_of(const Node& node) {
  return node.def->find_attr("batch_dims") ? node.attr<int64_t>("batch_dims") : 0;
}

/// How many leading axes params and indices share, or `kUnknown`.
int64_t shared_axes(const Node& node, const Shape& indices) {
  const int64_t given = batch_dims_of(node);
  if (!indices.has_rank()) return std::max(given, kUnknown);
  require(given >= -indices.rank() && given <= indices.rank(), "batch_dims is ", given, ", but must be in [",
          -indices.rank(), ", ", indices.rank(), "] for indices[shape=", indices, "]");
  return given < 0 ? given + indices.rank() : given;
}

/// Returns whether the node has an axis input. Without one, it gathers along the first axis after the batch axes.
bool takes_axis(const Node& node) { return node.inputs.size() == 3; }

Shape gathered_shape(ShapeContext& c) {
  const Shape& params = c.held_shape(0);
  const Shape& indices = c.shape(1);
  require(params.rank() != 0, "params must have an axis to gather along, but it is a scalar");
  const int64_t batch = shared_axes(c.node(), indices);
  if (takes_axis(c.node())) c.with_rank(2, 0);
  if (!params.has_rank() || !indices.has_rank()) return Shape::unknown();
  const std::optional<int64_t> given = takes_axis(c.node()) ? c.integer(2) : batch;
  require(batch < params.rank(), "batch_dims is ", batch, ", which leaves no axis of params[shape=", params, "]");
  if (!given) return Shape::of_rank(params.rank() - 1 + indices.rank() - batch);

  const int64_t axis = params.axis(*given);
  require(batch <= axis, "axis ", axis, " is a batch axis; it must be at least batch_dims, which is ", batch);
  require(params.slice(0, batch).compatible_with(indices.slice(0, batch)), "params[shape=", params,
          "] and indices[shape=", indices, "] must agree on their first ", batch, " axes, which are the batch");
  return merge(params.slice(0, batch), indices.slice(0, batch)) + params.slice(batch, axis) + indices.slice(batch) +
         params.slice(axis + 1);
}

void gather_along_axis(KernelContext& k, const Tensor& params) {
  const Tensor& indices = k.input(1);
  const Shape& whole = params.shape();
  const int64_t batch = shared_axes(k.node(), indices.shape());
  const int64_t axis = takes_axis(k.node()) ? whole.axis(k.input(2).integers()[0]) : batch;
  const kernels::Rows& rows = locate_along(whole, axis, indices);
  if (axis == 0) {
    kernels::gather(rows, params, k.output());
    return;
  }
  kernels::gather_blocks(rows, whole.slice(0, batch).size(), whole.slice(batch, axis).size(), params, k.output());
}

/// The axes `[0, rank)` with `[0, middle)` and `[middle, last)` changing places.
Dims rotated_axes(int64_t rank, int64_t middle, int64_t last) {
  Dims axes(static_cast<size_t>(rank));
  std::iota(axes.begin(), axes.end(), 0);
  std::rotate(axes.begin(), axes.begin() + static_cast<ptrdiff_t>(middle), axes.begin() + static_cast<ptrdiff_t>(last));
  return axes;
}

/// Sums `rows` into as many segments as params has along `axis`.
Output sum_picked_rows(const Backward& b, Output rows, const Shape& params, int64_t axis) {
  const Input count =
      params[axis] != kUnknown ? Input(params[axis]) : gather(b.scope, shape_of(b.scope, b.input()), axis);
  return unsorted_segment_sum(b.scope, rows, b.input(1), count);
}

/// Computes the gradient of any gather. It numbers the places in params, gathers those numbers with the same indices,
/// and sums dy by the gathered numbers. A place is a whole row if the axis is known, and otherwise an element.
Output sum_by_place(const Backward& b, const Shape& params, int64_t axis) {
  const Scope& s = b.scope;
  Output numbers;
  const Shape places = axis == kUnknown ? params : params.slice(0, axis + 1);
  Input count = places.size();
  if (places.is_known()) {
    numbers = reshape(s, range(s, 0, count, 1), places.dims());
  } else {
    Output sizes = shape_of(s, b.input());
    if (axis != kUnknown) sizes = slice(s, sizes, Dims{0}, Dims{axis + 1});
    count = prod(s, sizes, 0);
    numbers = reshape(s, range(s, 0, count, 1), sizes);
  }
  const int64_t batch = batch_dims_of(b.node());
  Input same_axis = axis;
  if (axis == kUnknown && takes_axis(b.node())) {
    same_axis = b.input(2);
  } else if (axis == kUnknown) {
    same_axis = add_v2(s, rank(s, b.input(1)), batch);
  }
  const Output picked = gather_v2(s, numbers, b.input(1), same_axis, {{"batch_dims", batch}});
  return reshape_like(s, unsorted_segment_sum(s, b.dy(), picked, count), b.input());
}

/// Returns the node's axis, or `kUnknown`. While the ranks are unknown, a bad axis is not refused until the run.
int64_t known_gather_axis(const Backward& b, const Shape& params) {
  const auto possible = [](int64_t axis) { return axis >= 0 && axis < limits::kRank ? axis : kUnknown; };
  if (!takes_axis(b.node())) return possible(shared_axes(b.node(), b.input(1).shape()));
  const auto given = known_integers(b.input(2));
  if (!given || given->size() != 1) return kUnknown;
  return params.has_rank() ? params.axis(given->front()) : possible(given->front());
}

Output gather_along_gradient(const Backward& b) {
  const Shape& params = b.input().dtype() == DType::resource ? b.input().spec().held_shape : b.input().shape();
  const int64_t axis = known_gather_axis(b, params);
  if (axis == 0) return sum_picked_rows(b, b.dy(), params, 0);
  const int64_t picks = b.input(1).shape().rank();
  if (axis == kUnknown || !params.has_rank() || picks == kUnknown || batch_dims_of(b.node()) != 0) {
    return sum_by_place(b, params, axis);
  }
  // The axes of the indices are moved to the front and summed by index, and the resulting axis is moved back.
  const Output rows =
      picks == 0 ? b.dy() : transpose(b.scope, b.dy(), rotated_axes(params.rank() - 1 + picks, axis, axis + picks));
  return transpose(b.scope, sum_picked_rows(b, rows, params, axis), rotated_axes(params.rank(), 1, axis + 1));
}

}  // namespace

void define_gather_ops(Registry& registry) {
  const auto define = [&](std::string_view name, std::string_view inputs, std::string_view output,
                          std::string_view doc) {
    return registry.define(name, doc)
        .signature(inputs, output)
        .shape([](ShapeContext& c) { c.set_shape(gathered_shape(c)); })
        .takes_stored_dtypes()
        .kernel([](KernelContext& k) { gather_along_axis(k, k.input(0)); })
        .gradient(gather_along_gradient)
        .picks_elements(pick_by_same_op);
  };
  // As in TensorFlow, indices are checked whatever validate_indices says.
  define("Gather", "params: Tparams, indices: Tindices", "output: Tparams", "The rows of params that indices name.")
      .type("Tparams", kValues)
      .flag("validate_indices", true);

  define("GatherV2", "params: Tparams, indices: Tindices, axis: Taxis", "output: Tparams",
         "The slices along an axis that indices name, separately for each entry of batch_dims axes.")
      .type("Tparams", kValues)
      .attr("batch_dims", 0);

  define("ResourceGather", "resource: resource, indices: Tindices", "output: dtype",
         "The rows of a variable that indices name, separately for each entry of batch_dims axes.")
      .type("dtype", kValues)
      .attr("batch_dims", 0)
      .flag("validate_indices", true)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { gather_along_axis(k, k.variable(0).read()); })
      .effect(Effect::reads)
      .picks_elements([](const Backward& b, Output source) {
        const int64_t batch = shared_axes(b.node(), b.input(1).shape());
        return batch == kUnknown ? Output() : gather_v2(b.scope, source, b.input(1), batch, {{"batch_dims", batch}});
      });
}

}  // namespace gradscope::ops
