// This file translates reductions, cumulative ops, ArgMax, ArgMin, TopK and Unique.
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Returns the axes to reduce. A node that gives none reduces every axis, unless `noop_with_empty_axes` is set.
Output reduced_axes(Translation& t) {
  const bool keeps_all = t.flag("noop_with_empty_axes");
  const Output axes = t.integers_or_input("axes", 1);
  if (axes && axes.shape().size() != 0) return axes;
  return keeps_all ? t.vector({}) : t.folded([&] { return t.op("Range", {0, t.op("Rank", {t.input()}), 1}); });
}

Output log_sum_exp(const Emitter& e, Output x, Output axes, bool keeps_axes) {
  const Output largest = e.op("StopGradient", {e.reduce("Max", x, axes, /*keeps_axes=*/true)});
  const Output shift = e.op("SelectV2", {e.op("IsFinite", {largest}), largest, 0});
  const Output sum = e.reduce("Sum", e.op("Exp", {e.op("Sub", {x, shift})}), axes, keeps_axes);
  return e.op("AddV2", {e.op("Log", {sum}), keeps_axes ? shift : e.op("Reshape", {shift, e.shape(sum)})});
}

Output reduce_input(Translation& t) {
  const Output x = t.input();
  const Output axes = reduced_axes(t);
  const bool keeps_axes = t.flag("keepdims", true);
  const std::string_view kind = t.variant();
  if (kind == "L1" || kind == "SumSquare")
    return t.reduce("Sum", t.op(kind == "L1" ? "Abs" : "Square", {x}), axes, keeps_axes);
  if (kind == "L2" || kind.starts_with("Log")) {
    const Output floats = t.cast(x, kFloats.contains(x.dtype()) ? x.dtype() : DType::float64);
    if (kind == "LogSum") return t.cast(t.op("Log", {t.reduce("Sum", floats, axes, keeps_axes)}), x.dtype());
    return t.cast(kind == "L2" ? euclidean_norm(t, floats, axes, keeps_axes) : log_sum_exp(t, floats, axes, keeps_axes),
                  x.dtype());
  }
  if (x.dtype() == DType::boolean) return t.reduce(kind == "Max" ? "Any" : "All", x, axes, keeps_axes);
  return t.reduce(kind, x, axes, keeps_axes);
}

Output arg_max_or_min(Translation& t) {
  const Output x = t.input();
  const int64_t axis = t.integer("axis", 0);
  Output position;
  if (t.flag("select_last_index")) {
    const Output from_end = t.op(t.variant(), {t.op("ReverseV2", {x, Dims{axis}}), axis});
    position = t.op("Sub", {t.folded([&] { return t.op("Sub", {t.size_along(x, axis), 1}); }), from_end});
  } else {
    position = t.op(t.variant(), {x, axis});
  }
  return t.flag("keepdims", true) ? t.op("ExpandDims", {position, axis}) : position;
}

Output cumulative_op(Translation& t) {
  return t.op(t.variant(), {t.input(), t.as_scalar(t.input(1))},
              {{"exclusive", t.flag("exclusive")}, {"reverse", t.flag("reverse")}});
}

Outputs top_k(Translation& t) {
  // The results are always sorted, which the op allows.
  t.ignore("sorted");
  const int64_t axis = t.integer("axis", -1);
  const Output count = t.has_input(1) ? t.as_scalar(t.input(1)) : t.scalar(t.integer("k"));
  const Output x = t.move_axis(t.input(), axis, -1);
  Outputs found;
  if (t.flag("largest", true)) {
    found = t.ops("TopKV2", {x, count}, {{"index_type", DType::int64}});
  } else {
    // For integers, −1 − x reverses the order without overflow.
    const auto reversed = [&](Output each) {
      if (kFloats.contains(x.dtype())) return t.op("Neg", {each});
      return t.op("Sub", {-1, t.cast(each, DType::int64)});
    };
    found = t.ops("TopKV2", {reversed(x), count}, {{"index_type", DType::int64}});
    found[0] = t.cast(reversed(found[0]), x.dtype());
  }
  return {t.move_axis(found[0], -1, axis), t.move_axis(found[1], -1, axis)};
}

/// Gives the distinct elements, where each first occurs, which of them each element is, and how often each occurs.
Outputs distinct_elements(Translation& t) {
  if (t.attribute("axis") && rank_of(t.input()) != 1)
    fail(Code::unimplemented, "gradscope has its attribute 'axis' only for a vector");
  const Output x = t.as_vector(t.input());
  const Outputs found = t.ops("Unique", {x}, {{"out_idx", DType::int64}});
  const Output count = t.size_along(found[0], 0);
  Output groups = found[1];
  if (t.flag("sorted", true)) {
    const Output falling = t.ops("TopKV2", {found[0], count}, {{"index_type", DType::int64}})[1];
    groups = t.op("GatherV2", {t.op("InvertPermutation", {t.op("ReverseV2", {falling, Dims{0}})}), groups, 0});
  }
  const Output firsts = t.op("UnsortedSegmentMin", {t.positions_along(x, 0), groups, count});
  return {t.op("GatherV2", {x, firsts, 0}), firsts, groups,
          t.op("UnsortedSegmentSum", {t.op("OnesLike", {groups}), groups, count})};
}

}  // namespace

Output euclidean_norm(const Emitter& e, Output x, Operand axes, bool keeps_axes) {
  const Output squares = e.reduce("Sum", e.op("Square", {x}), axes, keeps_axes);
  const Output is_origin = e.op("Equal", {squares, 0});
  return e.op("SelectV2", {is_origin, 0, e.op("Sqrt", {e.op("SelectV2", {is_origin, 1, squares})})});
}

OpTable reduction_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"ReduceL1", reduce_input, "L1"},
      {"ReduceL2", reduce_input, "L2"},
      {"ReduceLogSum", reduce_input, "LogSum"},
      {"ReduceLogSumExp", reduce_input, "LogSumExp"},
      {"ReduceMax", reduce_input, "Max"},
      {"ReduceMean", reduce_input, "Mean"},
      {"ReduceMin", reduce_input, "Min"},
      {"ReduceProd", reduce_input, "Prod"},
      {"ReduceSum", reduce_input, "Sum"},
      {"ReduceSumSquare", reduce_input, "SumSquare"},
      {"ArgMax", arg_max_or_min, "ArgMax"},
      {"ArgMin", arg_max_or_min, "ArgMin"},
      {"CumProd", cumulative_op, "Cumprod"},
      {"CumSum", cumulative_op, "Cumsum"},
      {"TopK", top_k},
      {"Unique", distinct_elements},
  });
  return kOps;
}

}  // namespace gradscope::onnx
