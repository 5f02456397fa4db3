// This file translates ONNX's sequences of tensors into tensor lists.
#include <algorithm>
#include <array>

#include "core/base/limits.h"
#include "core/graph/bodies.h"
#include "core/import/onnx/ops/families.h"
#include "core/ops/control/control.h"
#include "core/ops/list/list.h"

namespace gradscope::onnx {
namespace {

/// Returns the items of a list that was built by appending to an empty list, or nothing for any other list. Using an
/// item directly keeps its shape and any known value.
std::optional<Outputs> known_items(Output list) {
  Outputs items;
  for (; list.node->def && list.node->op == "TensorListPushBack"; list = list.node->inputs[0])
    items.push_back(list.node->inputs[1]);
  std::ranges::reverse(items);
  return list.node->def && list.node->op == "EmptyTensorList" ? std::optional(items) : std::nullopt;
}

Output list_of(const Emitter& e, const Outputs& items, DType dtype) {
  Output list = empty_list(e, dtype);
  for (const Output item : items) list = e.op("TensorListPushBack", {list, item});
  return list;
}

DType item_dtype(Output list) {
  require(list.dtype() == DType::variant && list.spec().held_dtype != DType::unknown, "'", list,
          "' is no sequence of a known type");
  return list.spec().held_dtype;
}

/// Returns the dtype and shape that a list's items share. If one node of a loop appends them all, they have the shape
/// of that node's input. Otherwise they are assumed to have the rank of the last item.
Spec item_spec(Output list) {
  const auto is = [](Output each, std::string_view op) { return each.node->def && each.node->op == op; };
  Output last = list;
  Output empty;
  if (list.node->def && list.node->def->control == Control::loop) {
    const auto index = static_cast<size_t>(list.index);
    const Body& body = *list.node->bodies[kLoopBody];
    last = body.results[index];
    if (is(list.node->inputs[index], "EmptyTensorList")) empty = body.params[index];
  }
  if (!is(last, "TensorListPushBack")) return {.dtype = item_dtype(list)};
  const Shape& appended = last.node->inputs[1].shape();
  for (const Output item : known_items(list).value_or(Outputs())) {
    if (item.shape().rank() != appended.rank()) return {.dtype = item_dtype(list)};
  }
  return {.dtype = item_dtype(list),
          .shape = last.node->inputs[0] == empty ? appended : Shape::of_rank(appended.rank())};
}

Output read_item(const Emitter& e, Output list, Output index, const Spec& item) {
  const Output sizes = e.scope().to_output(ops::element_shape_input(item.shape), DType::int32);
  return e.op("TensorListGetItem", {list, index, sizes}, {{"element_dtype", item.dtype}});
}

Output sequence_length(Translation& t) {
  if (const auto items = known_items(t.input())) return t.scalar(std::ssize(*items));
  return t.cast(t.op("TensorListLength", {t.input()}), DType::int64);
}

Output empty_sequence(Translation& t) { return empty_list(t, t.dtype("dtype", DType::float32)); }

Output construct_sequence(Translation& t) { return list_of(t, t.inputs(), t.input().dtype()); }

/// Returns the position among `count` items that input `index` gives, if it is known before the run.
std::optional<int64_t> known_position(Translation& t, size_t index, int64_t count) {
  const std::optional<Dims> given = t.known_integers(t.input(index));
  if (!given || given->size() != 1) return std::nullopt;
  const int64_t position = given->front() < 0 ? given->front() + count : given->front();
  require(position >= 0 && position <= count, "position ", given->front(), " is outside a sequence of ", count);
  return position;
}

Output item_position(Translation& t, size_t input) {
  return t.wrap_negative(t.cast(t.as_scalar(t.input(input)), DType::int32), [&] { return sequence_length(t); });
}

Output item_at(Translation& t) {
  const std::optional<Outputs> items = known_items(t.input());
  const auto position = items ? known_position(t, 1, std::ssize(*items)) : std::nullopt;
  if (items && position && *position < std::ssize(*items)) return (*items)[static_cast<size_t>(*position)];
  return read_item(t, t.input(), item_position(t, 1), item_spec(t.input()));
}

/// Builds a loop that goes from position `from` to `to`, and overwrites each item with the item `step` positions on.
Output shift_items(Translation& t, Output list, Output from, Output to, int step) {
  const auto condition = [&](const Scope& scope, const Outputs& variables) {
    return t.in(scope).op("NotEqual", {variables[0], to});
  };
  const auto body = [&](const Scope& scope, const Outputs& variables) {
    const Emitter e = t.in(scope);
    const Output next = e.op("AddV2", {variables[0], step});
    const Output item = read_item(e, variables[1], next, {.dtype = item_dtype(list)});
    return std::vector<Input>{next, e.op("TensorListSetItem", {variables[1], variables[0], item})};
  };
  return ops::while_loop(t.scope(), condition, body, {from, list})[1];
}

Output erase_item(Translation& t) {
  const Output last = t.op("Sub", {t.op("TensorListLength", {t.input()}), 1});
  return t.op("TensorListResize",
              {t.has_input(1) ? shift_items(t, t.input(), item_position(t, 1), last, 1) : t.input(), last});
}

Output insert_item(Translation& t) {
  if (!t.has_input(2)) return t.op("TensorListPushBack", {t.input(), t.input(1)});
  std::optional<Outputs> items = known_items(t.input());
  const auto position = items ? known_position(t, 2, std::ssize(*items)) : std::nullopt;
  if (!items || !position) {
    const Output place = item_position(t, 2);
    const Output longer = t.op("TensorListPushBack", {t.input(), t.input(1)});
    return t.op("TensorListSetItem",
                {shift_items(t, longer, t.op("TensorListLength", {t.input()}), place, -1), place, t.input(1)});
  }
  items->insert(items->begin() + static_cast<ptrdiff_t>(*position), t.input(1));
  return list_of(t, *items, t.input(1).dtype());
}

Output split_to_sequence(Translation& t) {
  const Output x = t.input();
  const int64_t axis = axis_of(x, t.integer("axis", 0));
  const bool keeps_axis = t.flag("keepdims", true) || t.has_input(1);
  if (t.has_input(1) && rank_of(t.input(1)) == 1) return list_of(t, split_by_sizes(t, x, t.input(1), axis), x.dtype());

  const std::optional<Dims> size = t.has_input(1) ? t.known_integers(t.input(1)) : Dims{1};
  const int64_t length = x.shape()[axis];
  if (!size || size->size() != 1 || (length == kUnknown && size != Dims{1}))
    fail(Code::unimplemented, "the number of its parts must be known before the run");
  const int64_t each = size->front();
  require(each > 0, "the size of its parts must be positive, not ", each);
  if (length == kUnknown || length == 0 || (each == 1 && length > limits::kOutputsPerNode)) {
    const Output rows = t.move_axis(x, axis, 0);
    return t.op("TensorListFromTensor", {keeps_axis ? t.op("ExpandDims", {rows, axis + 1}) : rows, -1});
  }
  if (!keeps_axis) return list_of(t, t.ops("Unpack", {x}, {{"num", length}, {"axis", axis}}), x.dtype());
  require(length / each <= limits::kOutputsPerNode, "it has too many parts");
  Dims sizes(static_cast<size_t>(length / each), each);
  if (length % each != 0) sizes.push_back(length % each);
  return list_of(t, split_by_sizes(t, x, t.vector(sizes), axis), x.dtype());
}

Output concat_from_sequence(Translation& t) {
  const int64_t axis = t.integer("axis");
  const bool stacks = t.flag("new_axis");
  if (const std::optional<Outputs> items = known_items(t.input()); items && !items->empty()) {
    if (stacks) return t.op("Pack", {*items}, "axis", axis);
    return items->size() == 1 ? items->front() : t.op("ConcatV2", {*items, axis});
  }
  const Spec item = item_spec(t.input());
  if (stacks) return t.move_axis(stack_list(t, t.input(), item), 0, axis);

  // TensorListConcatV2 joins items along their first axis, so a loop first moves the wanted axis there.
  Shape moved_shape = item.shape;
  const Output count = t.op("TensorListLength", {t.input()});
  const auto condition = [&](const Scope& scope, const Outputs& variables) {
    return t.in(scope).op("Less", {variables[0], count});
  };
  const auto body = [&](const Scope& scope, const Outputs& variables) {
    const Emitter e = t.in(scope);
    const Output moved = e.move_axis(read_item(e, t.input(), variables[0], item), axis, 0);
    moved_shape = moved.shape();
    return std::vector<Input>{e.op("AddV2", {variables[0], 1}), e.op("TensorListPushBack", {variables[1], moved})};
  };
  const Output list = axis == 0 ? t.input()
                                : ops::while_loop(t.scope(), condition, body,
                                                  {t.constant(0, DType::int32), empty_list(t, item.dtype)})[1];
  const Output sizes =
      t.scope().to_output(ops::element_shape_input(Shape{kUnknown} + moved_shape.slice(1)), DType::int32);
  return t.move_axis(t.op("TensorListConcatV2", {list, sizes, Dims{}}, {{"element_dtype", item.dtype}}), 0, axis);
}

}  // namespace

Output empty_list(const Emitter& e, DType dtype) {
  return e.op("EmptyTensorList", {-1, -1}, {{"element_dtype", dtype}});
}

Output stack_list(const Emitter& e, Output list, const Spec& item) {
  const Output sizes = e.scope().to_output(ops::element_shape_input(item.shape), DType::int32);
  return e.op("TensorListStack", {list, sizes}, {{"element_dtype", item.dtype}});
}

OpTable sequence_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"ConcatFromSequence", concat_from_sequence},
      {"SequenceAt", item_at},
      {"SequenceConstruct", construct_sequence},
      {"SequenceEmpty", empty_sequence},
      {"SequenceErase", erase_item},
      {"SequenceInsert", insert_item},
      {"SequenceLength", sequence_length},
      {"SplitToSequence", split_to_sequence},
  });
  return kOps;
}

}  // namespace gradscope::onnx
