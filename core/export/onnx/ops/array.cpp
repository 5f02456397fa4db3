// This file exports the ops that read shapes, or that join, slice and rearrange tensors.
#include <array>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

/// Sets `@order`, an order of axes, and `@back`, which undoes it.
void set_order(NodeExport& t, const Dims& order) {
  Dims back = order;
  for (int64_t place = 0; const int64_t axis : order) back[static_cast<size_t>(axis)] = place++;
  t.set("order", order);
  t.set("back", back);
}

std::string shapes(NodeExport& t) { return repeated("own(Shape($%))", t.input_count()); }

std::string concatenate_inputs(NodeExport& t) {
  const bool has_axis_first = t.node().op == "Concat";
  t.set("axis", t.integer(has_axis_first ? 0 : t.node().inputs.size() - 1));
  return cat("Concat<axis=@axis>(", repeated("$%", t.input_count() - 1, has_axis_first ? 1 : 0), ")");
}

std::string concat_offsets(NodeExport& t) {
  const int64_t count = t.input_count() - 1;
  return cat("rank = Size($1); along = own(Equal(iota(rank), Mod(i64($0), rank))); next = Mul($1, 0);",
             repeated("at% = next; next = Add(next, Mul($%, along));", count, 1), repeated("at%", count, 1));
}

std::string pack(NodeExport& t) {
  return cat("Concat<axis=@axis>(", repeated("Unsqueeze($%, [@axis])", t.input_count()), ")");
}

std::string unpack(NodeExport& t) { return repeated("Gather<axis=@axis>($0, #%)", t.output_count()); }

std::string split(NodeExport& t) {
  const bool is_even = t.node().op == "Split";
  t.set("axis", t.integer(is_even ? 0 : 2));
  const std::string parts = repeated("part%", t.output_count());
  // One size may be −1, which means the rest of the axis.
  return cat(is_even ? "x = $1; sizes = Expand(Div(Gather(Shape(x), [@axis]), @num_split), [@num_split]);"
                     : "x = $0; given = i64($1); left = Sub(Gather(Shape(x), [@axis]), ReduceSum(Max(given, #0)));"
                       "sizes = Where(Less(given, #0), left, given);",
             parts, "= Split<axis=@axis>(x, sizes);", parts);
}

std::string squeeze(NodeExport& t) {
  return t.node().attr<Dims>("squeeze_dims").empty() ? "Squeeze($0)" : "Squeeze($0, @squeeze_dims)";
}

std::string transpose(NodeExport& t) {
  Dims order = t.integers(1);
  for (int64_t& axis : order) axis += axis < 0 ? std::ssize(order) : 0;
  t.set("perm", order);
  return "Transpose<perm=@perm>($0)";
}

/// Returns the statements that replace the variable `x` with its slice. An entry after the ellipsis counts its axis
/// from the end.
std::string slicing_statements(NodeExport& t) {
  const Dims strides = t.integers(3);
  const auto has = [&](const char* mask, int64_t entry) { return ((t.node().attr<int64_t>(mask) >> entry) & 1) != 0; };
  for (int64_t entry = 0, shift = 0; entry < std::ssize(strides); ++entry) {
    if (has("ellipsis_mask", entry)) {
      shift = -std::ssize(strides);
    } else if (has("new_axis_mask", entry)) {
      t.append("added", entry + shift);
    } else {
      const bool single = has("shrink_axis_mask", entry);
      const bool from_edge = !single && has("begin_mask", entry);
      const bool to_edge = !single && has("end_mask", entry);
      const int64_t step = single ? 1 : strides[static_cast<size_t>(entry)];
      if (single) t.append("removed", entry + shift);
      t.append("entries", entry);
      t.append("axes", entry + shift);
      t.append("steps", step);
      t.append("keeps_begin", from_edge ? 0 : 1);
      t.append("keeps_end", to_edge ? 0 : 1);
      t.append("begins", from_edge && step < 0 ? kFar : 0);
      const int64_t last = step < 0 ? -kFar : kFar;
      t.append("ends", to_edge ? last : 0);
      t.append("is_single", single ? 1 : 0);
    }
  }
  return cat(!t.is_set("added") ? "" : "x = Unsqueeze(x, @added);",
             !t.is_set("entries") ? ""
                                  : "begin = Add(Mul(Gather(i64($1), @entries), @keeps_begin), @begins);"
                                    "end = Add(Mul(Gather(i64($2), @entries), @keeps_end), @ends);"
                                    "after = Where(Equal(begin, #-1), @far, Add(begin, #1));"
                                    "x = Slice(x, begin, Where(Equal(@is_single, #1), after, end), @axes, @steps);",
             !t.is_set("removed") ? "" : "x = Squeeze(x, @removed);");
}

std::string strided_slice(NodeExport& t) { return "x = $0;" + slicing_statements(t) + "x"; }

std::string strided_slice_gradient(NodeExport& t) {
  return "shape = i64($0); x = positions(shape);" + slicing_statements(t) + "add_at(shape, x, $4)";
}

/// Returns the statements that mirror-pad the variable `x`. ONNX's Pad has no symmetric mode, so that uses Gather.
std::string mirroring_statements(const NodeExport& t) {
  if (t.text("mode") == "REFLECT") return "x = Pad<mode=reflect>(x, margins($1));";
  return repeated("x = Gather<axis=%>(x, mirrored(Gather(Shape(x), #%), Gather(i64($1), #%)));", t.rank(0));
}

std::string mirror_pad(NodeExport& t) { return "x = $0;" + mirroring_statements(t) + "x"; }

std::string mirror_pad_gradient(NodeExport& t) {
  return "shape = Sub(Shape($0), ReduceSum<keepdims=0>(i64($1), [1])); x = positions(shape);" +
         mirroring_statements(t) + "add_at(shape, x, $0)";
}

std::string roll(NodeExport& t) {
  std::string pattern = "x = $0;";
  for (int64_t i = 0; const int64_t axis : t.integers(2)) {
    pattern += cat("n = Gather(Shape(x), #", axis, "); x = Gather<axis=", axis,
                   ">(x, Mod(Sub(iota(n), Gather(vector($1), #", i++, ")), Max(n, #1)));");
  }
  return pattern + "x";
}

std::string reverse_sequence(NodeExport& t) {
  const int64_t rank = t.rank(0);
  const int64_t batch = t.shape(0).axis(t.node().attr<int64_t>("batch_dim"));
  const int64_t time = t.shape(0).axis(t.node().attr<int64_t>("seq_dim"));
  Dims order{batch, time};
  for (const int64_t axis : count_up(0, rank)) {
    if (axis != batch && axis != time) order.push_back(axis);
  }
  set_order(t, order);
  return "Transpose<perm=@back>(ReverseSequence<batch_axis=0, time_axis=1>(Transpose<perm=@order>($0), i64($1)))";
}

std::string one_hot(NodeExport& t) {
  const int64_t axis = t.node().attr<int64_t>("axis");
  t.set("ones", ones(axis < 0 ? 0 : t.rank(0) - axis));
  return "Where(Equal(Unsqueeze(i64($0), [@axis]), Reshape(iota($1), [-1, @ones])), $2, $3)";
}

/// Writes SpaceToBatchND or BatchToSpaceND as a transpose between `[batch, rows, block, columns, block, rest]` and
/// `[block, block, batch, rows, columns, rest]`.
std::string move_blocks(NodeExport& t) {
  const auto axes = std::ssize(t.integers(1));
  Dims order;
  for (const int64_t axis : count_up(0, axes)) order.push_back(2 + (2 * axis));
  order.push_back(0);
  for (const int64_t axis : count_up(0, axes + 1)) order.push_back(1 + (2 * axis));
  set_order(t, order);
  t.set("end", axes + 1);
  t.set("spatial", count_up(1, axes + 1));
  const char* shared = "block = i64($1); tail = Shape<start=@end>($0);";
  if (t.node().op == "SpaceToBatchND") {
    return cat(shared,
               "x = Pad($0, margins($2), _, @spatial); batch = Shape<end=1>(x); sizes = Div(Shape<start=1, "
               "end=@end>(x), block);"
               "x = reshape(x, Concat<axis=0>(batch, flat(Concat<axis=1>(column(sizes), column(block))), count(tail)));"
               "reshape(Transpose<perm=@order>(x), Concat<axis=0>(Mul(batch, count(block)), sizes, tail))");
  }
  return cat(shared,
             "batch = Div(Shape<end=1>($0), count(block)); sizes = Shape<start=1, end=@end>($0);"
             "x = Transpose<perm=@back>(reshape($0, Concat<axis=0>(block, batch, sizes, count(tail)))); whole = "
             "Mul(sizes, block);"
             "Slice(reshape(x, Concat<axis=0>(batch, whole, tail)), Gather<axis=1>(i64($2), #0), Sub(whole, "
             "Gather<axis=1>(i64($2), #1)), @spatial)");
}

}  // namespace

ExportTable array_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"BatchToSpaceND SpaceToBatchND", nullptr, move_blocks},
      {"BroadcastArgs", "a = widened($0, $1); own(Where(Equal(a, #1), widened($1, $0), a))"},
      {"BroadcastGradientArgs",
       "a = widened($0, $1); b = widened($1, $0);"
       "differ = Or(Greater(ReduceSum(Abs(Sub(a, b))), #0), Not(Equal(Size($0), Size($1))));"
       "own(found(And(Equal(a, #1), differ))), own(found(And(Equal(b, #1), differ)))"},
      {"BroadcastTo", "Expand($0, i64($1))"},
      {"Concat ConcatV2", nullptr, concatenate_inputs},
      {"ConcatOffset", nullptr, concat_offsets},
      {"ExpandDims", "Unsqueeze($0, vector($1))"},
      {"Fill", "Expand($1, vector($0))"},
      {"InvertPermutation", "ScatterElements($0, $0, own(iota(Size($0))))"},
      {"LinSpace", "Add($0, Mul(own(iota($2)), Div(Sub($1, $0), Max(Sub(own($2), 1), 1))))"},
      {"MatrixBandPart",
       "lower = i64($1); upper = i64($2); d = Sub(column(iota(Shape<start=-2, end=-1>($0))), "
       "iota(Shape<start=-1>($0)));"
       "Where(And(Or(Less(lower, #0), LessOrEqual(d, lower)), Or(Less(upper, #0), LessOrEqual(Neg(d), upper))), $0, "
       "0)"},
      {"MirrorPad", nullptr, mirror_pad},
      {"MirrorPadGrad", nullptr, mirror_pad_gradient},
      {"OneHot", nullptr, one_hot},
      {"Pack", nullptr, pack},
      {"Pad", "Pad($0, margins($1))"},
      {"PadV2", "Pad($0, margins($1), $2)"},
      {"Range"},
      {"Rank", "own(Size(Shape($0)))"},
      {"Reshape", "reshape($0, vector($1))"},
      {"ReverseSequence", nullptr, reverse_sequence},
      {"ReverseV2", "axes = vector($1); back = Expand(#-1, Shape(axes)); Slice($0, back, Mul(back, @far), axes, back)"},
      {"Roll", nullptr, roll},
      {"Shape ShapeN VariableShape", nullptr, shapes},
      {"Size", "own(Size($0))"},
      {"Slice", "begin = i64($1); size = i64($2); Slice($0, begin, Where(Less(size, #0), @far, Add(begin, size)))"},
      {"Split SplitV", nullptr, split},
      {"Squeeze", nullptr, squeeze},
      {"StridedSlice", nullptr, strided_slice},
      {"StridedSliceGrad", nullptr, strided_slice_gradient},
      {"Tile", "Tile($0, i64($1))"},
      {"Transpose", nullptr, transpose},
      {"Unpack", nullptr, unpack},
      // Reorders the paddings $0 for ONNX, which lists all leading paddings and then all trailing ones.
      {"margins", "flat(Transpose<perm=[1, 0]>(i64($0)))"},
      // Gives the indices that pad an axis of length $0 symmetrically by the margins $1.
      {"mirrored",
       "i = Range(Neg(Gather($1, #0)), Add($0, Gather($1, #1)), #1);"
       "Min(Max(i, Sub(#-1, i)), Sub(Sub(Add($0, $0), #1), i))"},
      // Puts ones in front of the shape $0 until it is as long as the shape $1.
      {"widened", "join(Expand(#1, Max(Sub(Shape($1), Shape($0)), #0)), i64($0))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
