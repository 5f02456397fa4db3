// This file exports gathers, scatters and segment ops. Scatters use ScatterElements, since the threads of ONNX
// Runtime's ScatterND can lose one of two updates to the same element.
#include <array>
#include <cmath>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

bool ignores_bad_indices(const NodeExport& t) {
  return t.node().find_attr("bad_indices_policy") != nullptr && t.text("bad_indices_policy") == "IGNORE";
}

std::string gather(NodeExport& t) {
  const int64_t given = t.node().find_attr("batch_dims") ? t.node().attr<int64_t>("batch_dims") : 0;
  const int64_t batch = given < 0 ? given + t.rank(1) : given;
  int64_t axis = t.input_count() > 2 ? t.integer(2) : batch;
  t.set("axis", axis);
  if (batch == 0) return "Gather<axis=@axis>($0, $1)";

  // GatherND indexes the axis right after the batch axes, so the gathered axis is moved there and then moved back.
  axis += axis < 0 ? t.rank(0) : 0;
  const int64_t index_end = t.rank(1);
  const int64_t between_end = index_end + axis - batch;
  t.set("batch", batch);
  t.set("order", moving_axis(t.rank(0), axis, batch));
  t.set("leading", count_up(0, batch));
  t.set("indexed", count_up(batch, index_end));
  t.set("between", count_up(index_end, between_end));
  t.set("trailing", count_up(between_end, between_end + t.rank(0) - axis - 1));
  return "Transpose<perm=[@leading, @between, @indexed, "
         "@trailing]>(GatherND<batch_dims=@batch>(Transpose<perm=@order>($0), column(i64($1))))";
}

std::string gather_nd(NodeExport& t) {
  require(t.shape(1)[-1] != 0, "its indices are empty");
  if (!ignores_bad_indices(t)) return "GatherND($0, i64($1))";
  return "at = i64($1); depth = Shape<start=-1>(at); good = in_range(at, Slice(Shape($0), [0], depth));"
         "mask = reshape(good, join(Shape<end=-1>(at), Expand(#1, Sub(Shape(Shape($0)), depth))));"
         "Where(Equal(mask, #1), GatherND($0, Mul(at, good)), 0)";
}

/// Sets how updates to the same element are combined, and the value that a segment starts from.
void set_reduction(NodeExport& t) {
  const std::string& op = t.node().op;
  t.set("reduction", op.ends_with("Update") || op.ends_with("Stitch") ? "none" : "add");
  t.set_scalar("start", 0);
  if (op.ends_with("Prod")) {
    t.set("reduction", "mul");
    t.set_scalar("start", 1);
  } else if (op.ends_with("Max") || op.ends_with("Min")) {
    t.set("reduction", op.ends_with("Max") ? "max" : "min");
    const double lowest = t.dtype() == DType::int64 ? -static_cast<double>(kFar) : lowest_of(t.dtype());
    t.set_scalar("start", op.ends_with("Max") ? lowest : -lowest - 1);
  }
}

std::string scatter_nd(NodeExport& t) {
  set_reduction(t);
  const bool makes_table = t.node().op == "ScatterNd";
  return cat(
      makes_table ? "table = Expand(0, i64($2)); at = i64($0); updates = $1;"
                  : "table = $0; at = i64($1); updates = $2;",
      t.rank(makes_table ? 0 : 1) == 1 ? "at = column(at);" : "",
      t.node().op.ends_with("Sub") ? "updates = Neg(updates);" : "",
      "shape = Shape(table); depth = Shape<start=-1>(at); lead = Slice(shape, [0], depth);"
      "rows = reshape(table, join(count(lead), count(Slice(shape, depth, [@far]))));",
      ignores_bad_indices(t)
          ? "good = in_range(at, lead); ids = flat(GatherND(positions(lead), Mul(at, good)));"
            "all = scatter_rows(Pad(rows, [0, 0, 1, 0]), Where(Equal(flat(good), #1), ids, count(lead)), updates);"
            "reshape(Slice(all, [0], count(lead)), shape)"
          : "reshape(scatter_rows(rows, flat(GatherND(positions(lead), at)), updates), shape)");
}

std::string unsorted_segments(NodeExport& t) {
  set_reduction(t);
  return "segments($0, i64($1), vector($2))";
}

/// A sorted segment without rows gives 0, except for a product.
std::string sorted_segments(NodeExport& t) {
  set_reduction(t);
  const std::string& op = t.node().op;
  if (t.is_float() && op.ends_with("Max")) t.set_scalar("start", -HUGE_VAL);
  if (t.is_float() && op.ends_with("Min")) t.set_scalar("start", HUGE_VAL);
  const char* result = "Where(Equal(sizes, 0), 0, all)";
  if (op.ends_with("Mean")) result = "Div(all, Max(sizes, 1))";
  if (op.ends_with("Sum") || op.ends_with("Prod")) result = "all";
  return cat(
      "ids = i64($1); n = length_for(ids); all = segments($0, ids, n);"
      "sizes = reshape(add_at(n, ids, Expand(1, Shape(ids))), join(n, Expand(#1, Shape(Shape<start=1>($0)))));",
      result);
}

std::string stitch(NodeExport& t) {
  set_reduction(t);
  const int64_t count = t.input_count() / 2;
  return cat("at = Concat<axis=0>(", repeated("vector($%)", count), "); data = Concat<axis=0>(",
             repeated("flat($%)", count, count), "); tail = Slice(Shape($", count,
             "), Shape(Shape($0)), [@far]); n = length_for(at);"
             "reshape(scatter_rows(Expand(0, join(n, count(tail))), at, data), join(n, tail))");
}

std::string partition(NodeExport& t) {
  return "ids = vector($1); rows = reshape($0, join(Shape(ids), Slice(Shape($0), Shape(Shape($1)), [@far])));" +
         repeated("Gather(rows, found(Equal(ids, #%)))", t.output_count());
}

}  // namespace

ExportTable scatter_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"DynamicPartition", nullptr, partition},
      {"DynamicStitch ParallelDynamicStitch", nullptr, stitch},
      {"Gather GatherV2 ResourceGather", nullptr, gather},
      {"GatherNd ResourceGatherNd", nullptr, gather_nd},
      {"ScatterNd TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate", nullptr,
       scatter_nd},
      {"SegmentMax SegmentMean SegmentMin SegmentProd SegmentSum", nullptr, sorted_segments},
      {"UnsortedSegmentMax UnsortedSegmentMin UnsortedSegmentProd UnsortedSegmentSum", nullptr, unsorted_segments},
      // Gives 1 for each index of $0 that lies within the sizes $1, and 0 for any other index.
      {"in_range", "ReduceMin(i64(And(GreaterOrEqual($0, #0), Less($0, $1))), [-1])"},
      // Gives the shortest length of an axis that has all the indices $0, as a vector with one element.
      {"length_for", "Add(ReduceMax(join($0, [-1])), #1)"},
      // Applies the updates $2 to the rows $1 of the matrix $0.
      {"scatter_rows",
       "shape = join(Shape($1), Shape<start=1>($0));"
       "ScatterElements<reduction=@reduction>($0, Expand(column($1), shape), reshape($2, shape))"},
      // Rows with a negative id go to a further segment, which is then dropped.
      {"segments",
       "ids = flat($1); tail = Slice(Shape($0), Shape(Shape($1)), [@far]);"
       "all = scatter_rows(Expand(@start, join(Add($2, #1), count(tail))), Where(Less(ids, #0), $2, ids), $0);"
       "reshape(Slice(all, [0], $2), join($2, tail))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
