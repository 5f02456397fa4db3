// This file exports reductions, cumulative ops and searches such as ArgMax.
#include <array>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

std::string reduce(NodeExport& t) {
  return cat("Reduce", t.node().op, "<keepdims=@keep_dims, noop_with_empty_axes=1>($0, vector($1))");
}

std::string integer_norm(NodeExport& t) { return t.is_float() ? "" : "own(Sqrt(Cast<to=11>(sum(Mul($0, $0), $1))))"; }

std::string find_extreme(NodeExport& t) {
  t.set("axis", t.integer(1));
  return cat("own(", t.node().op, "<axis=@axis, keepdims=0>($0))");
}

/// ONNX has no running product. Each result is the product of the whole axis, with ones for what does not count.
std::string running_product(NodeExport& t) {
  const int64_t rank = t.rank(0);
  const int64_t axis = t.shape(0).axis(t.integer(1));
  t.set("axis", axis);
  t.set("next", axis + 1);
  t.set("ones", ones(rank - axis - 1));
  return cat("n = Gather(Shape($0), [@axis]); i = iota(n); counts = ", t.flag("reverse") ? "Less" : "Greater",
             t.flag("exclusive") ? "" : "OrEqual", "(column(i), i);",
             "ReduceProd<keepdims=0>(Where(reshape(counts, Concat<axis=0>(n, n, @ones)), Unsqueeze($0, [@axis]), 1), "
             "[@next])");
}

}  // namespace

ExportTable reduction_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"All", "Equal(sum(i64(Not($0)), $1), #0)"},
      {"Any", "Greater(sum(i64($0), $1), #0)"},
      {"ArgMax ArgMin", nullptr, find_extreme},
      {"Cumprod", nullptr, running_product},
      {"Cumsum", "CumSum<exclusive=@exclusive, reverse=@reverse>($0, scalar($1))"},
      // The elements are scaled by the largest, so that their squares cannot overflow.
      {"EuclideanNorm",
       "most = ReduceMax<noop_with_empty_axes=1>(Abs($0), vector($1));"
       "scale = Where(And(Greater(most, 0), Not(IsInf(most))), most, 1); x = Div($0, scale);"
       "norm = Sqrt(sum(Mul(x, x), $1)); Mul(norm, reshape(scale, Shape(norm)))",
       integer_norm},
      {"ListDiff",
       "at = found(Equal(ReduceSum<keepdims=0>(i64(Equal(column($0), $1)), [1]), #0)); Gather($0, at), "
       "Cast<to=@out_idx>(at)"},
      {"Max Mean Min Prod Sum", nullptr, reduce},
      {"TopKV2", "values, at = TopK($0, vector($1)); values, Cast<to=@index_type>(at)"},
      {"Where", "Transpose<perm=[1, 0]>(NonZero(Cast<to=9>($0)))"},
      {"sum", "ReduceSum<keepdims=@keep_dims, noop_with_empty_axes=1>($0, vector($1))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
