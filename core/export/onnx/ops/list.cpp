// Lists become sequences. An item that is not set is a scalar 0, which is broadcast to its shape when it is read.
#include <algorithm>
#include <array>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

std::string refuse_nested(NodeExport& t) {
  require(kValues.contains(t.dtype()), "it works on a list of lists");
  return "";
}

/// Returns the statement that sets `shape`, the shape that an unset item is read with. An unknown size becomes 1.
std::string item_shape(NodeExport& t, const Shape& known, size_t hint) {
  refuse_nested(t);
  Dims sizes = known.dims();
  std::ranges::replace(sizes, kUnknown, 1);
  t.set("sizes", sizes);
  if (known.is_known() || t.shape(hint).rank() != 1) return "shape = @sizes;";
  return cat("shape = unknown_as_one(i64($", hint, "));");
}

/// An empty sequence cannot carry the shape of its items, so that shape must be known before the run.
std::string new_empty(NodeExport& t) {
  refuse_nested(t);
  if (t.shape(0).rank() != 0) t.integers(0);
  return "empty()";
}

std::string reserve(NodeExport& t) {
  refuse_nested(t);
  if (t.is_known(0) || t.shape(0).rank() != 1) return "unset($1)";
  return "rows(Expand(own(#0), join(vector($1), unknown_as_one(i64($0)))))";
}

std::string get_item(NodeExport& t) {
  return item_shape(t, t.node().outputs[0].shape, 2) + "Expand(SequenceAt($0, $1), shape)";
}

/// The values that a loop saves of an inner loop or branch are stacked, since a sequence cannot hold another.
std::string pop_back(NodeExport& t) {
  const Spec& item = t.node().outputs[1];
  if (item.dtype == DType::variant) return "SequenceErase($0), rows(SequenceAt($0, #-1))";
  return item_shape(t, item.shape, 1) + "SequenceErase($0), Expand(SequenceAt($0, #-1), shape)";
}

std::string set_item(NodeExport& t) {
  refuse_nested(t);
  return t.flag("resize_if_index_out_of_bounds") ? "set(resized($0, Max(SequenceLength($0), Add(i64($1), #1))), $1, $2)"
                                                 : "set($0, $1, $2)";
}

std::string stack_items(NodeExport& t) {
  return item_shape(t, t.node().outputs[0].shape.slice(1), 1) + "stack($0, shape)";
}

std::string gather_items(NodeExport& t) {
  return item_shape(t, t.node().outputs[0].shape.slice(1), 2) + "Gather(stack($0, shape), $1)";
}

}  // namespace

ExportTable list_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"EmptyTensorList", nullptr, new_empty},
      {"TensorListFromTensor", "rows($0)"},
      {"TensorListGather", nullptr, gather_items},
      {"TensorListGetItem", nullptr, get_item},
      {"TensorListLength", "own(SequenceLength($0))"},
      {"TensorListPopBack", nullptr, pop_back},
      {"TensorListPushBack", "SequenceInsert($0, $1)", refuse_nested},
      {"TensorListReserve", nullptr, reserve},
      {"TensorListResize", "resized($0, i64($1))", refuse_nested},
      {"TensorListScatter", "set_rows(empty(), $0, i64($1))"},
      {"TensorListScatterIntoExistingList", "set_rows($0, $1, i64($2))"},
      {"TensorListScatterV2", "set_rows(unset(Max(i64($3), #0)), $0, i64($1))"},
      {"TensorListSetItem", nullptr, set_item},
      {"TensorListStack", nullptr, stack_items},
      {"add_lists",
       "Loop<body={i, go, sums: go, SequenceInsert(sums, Add(SequenceAt($0, i), SequenceAt($1, "
       "i)))}>(SequenceLength($0), _, empty())"},
      {"empty", "SequenceEmpty<dtype=@T>()"},
      {"resized",
       "last = SequenceLength($0); padded = SequenceInsert($0, own(#0), last);"
       "Loop<body={i, go, items: go, SequenceInsert(items, SequenceAt(padded, Min(i, last)))}>($1, _, empty())"},
      {"rows", "SplitToSequence<keepdims=0>($0)"},
      {"set", "SequenceInsert(SequenceErase($0, $1), $2, $1)"},
      {"set_rows",
       "Loop<body={i, go, items: go, set(items, Gather($2, i), Gather($1, i))}>"
       "(Size($2), _, resized($0, Max(SequenceLength($0), scalar(length_for($2)))))"},
      // The first loop finds the shape that all items broadcast to. A first row of that shape lets an empty list be
      // stacked.
      {"stack",
       "n = SequenceLength($0);"
       "like = Loop<body={i, go, zeros: go, Expand(zeros, Shape(SequenceAt($0, i)))}>(n, _, Expand(own(#0), $1));"
       "all = Loop<body={i, go, items: go, SequenceInsert(items, Expand(SequenceAt($0, i), Shape(like)))}>(n, _, "
       "SequenceConstruct(like));"
       "Slice(ConcatFromSequence<axis=0, new_axis=1>(all), [1], [2147483647])"},
      {"unknown_as_one", "Where(Less($0, #0), #1, $0)"},
      {"unset", "rows(Expand(own(#0), vector($0)))"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
