#include "core/import/onnx/emitter.h"

#include <algorithm>
#include <numeric>

#include "core/base/limits.h"

namespace gradscope::onnx {

const Node& Emitter::add(std::string_view name, Operands operands, const Attrs& attrs) const {
  const Node& node = scope_.add_op(name, operands, attrs);
  known_->analyze_new_nodes();
  return node;
}

Output Emitter::op(std::string_view name, Operands operands, const Attrs& attrs) const {
  return add(name, operands, attrs).output();
}

Outputs Emitter::ops(std::string_view name, Operands operands, const Attrs& attrs) const {
  return add(name, operands, attrs).all_outputs();
}

Output Emitter::op(std::string_view name, Operands operands, std::string_view attr, int64_t value) const {
  const bool is_flag = scope_.graph().ops().get(name).find_attr(attr)->kind == AttrKind::boolean;
  return op(name, operands, {{attr, is_flag ? Attr(value != 0) : Attr(value)}});
}

Output Emitter::reduce(std::string_view name, Output x, Operand axes, bool keeps_axes) const {
  return op(name, {x, axes}, "keep_dims", keeps_axes ? 1 : 0);
}

Output Emitter::constant(const Value& value, DType dtype) const { return scope_.constant(value, dtype); }

Outputs Emitter::folded_together(const std::function<Outputs()>& build) const {
  Graph& graph = scope_.graph();
  const uint32_t first_new = graph.next_id();
  std::vector<Tensor> values;
  Outputs sources;
  {
    Graph::Transaction transaction(graph);
    Outputs results = build();
    for (const Output result : results) {
      const Tensor* known = known_->value(result);
      if (!known || (result.node->op == "Const" && result.node->id < first_new)) {
        transaction.commit();
        return results;
      }
      values.push_back(*known);
      if (result.node->id < first_new) sources.push_back(result);
    }
    for (uint32_t id = first_new; id < graph.next_id(); ++id) {
      const Node* node = graph.find(id);
      if (!node || node->def->needs_only_shapes) continue;
      std::ranges::copy_if(node->inputs, std::back_inserter(sources),
                           [&](Output input) { return input.node->id < first_new; });
    }
  }
  // The rollback also unpinned the existing nodes that the values came from, so this pins them again.
  for (const Output source : sources) known_->elements(source);
  Outputs constants;
  for (const Tensor& value : values) constants.push_back(constant(value, value.dtype()));
  return constants;
}

Output Emitter::folded(const std::function<Output()>& build) const {
  return folded_together([&] { return Outputs{build()}; })[0];
}

Output Emitter::folded(Output tensor) const {
  return folded([&] { return tensor; });
}

std::optional<Dims> Emitter::known_integers(Output tensor) const {
  const Tensor* value = kIntegers.contains(tensor.dtype()) ? known_->value(tensor) : nullptr;
  return value ? std::optional(value->integers()) : std::nullopt;
}

Output Emitter::cast(Output x, DType dtype) const {
  return x.dtype() == dtype ? x : op("Cast", {x}, {{"DstT", dtype}});
}

Output Emitter::transpose(Output x, const Dims& order) const {
  return order == axis_range(0, x.shape().rank()) ? x : op("Transpose", {x, order});
}

Output Emitter::as_scalar(Output x) const {
  return x.shape().rank() == 0 ? x : folded([&] { return op("Reshape", {x, Dims{}}); });
}

Output Emitter::as_vector(Output x) const {
  return x.shape().rank() == 1 ? x : folded([&] { return op("Reshape", {x, Dims{-1}}); });
}

Output Emitter::reshape_from(Output x, int64_t axis, const Dims& sizes) const {
  return op("Reshape", {x, folded([&] { return join({sizes_between(x, 0, axis), vector(sizes)}); })});
}

Output Emitter::move_axis(Output x, int64_t from, int64_t to) const {
  if (from == to) return x;
  Dims order = axis_range(0, rank_of(x));
  order.erase(order.begin() + static_cast<ptrdiff_t>(axis_of(x, from)));
  order.insert(order.begin() + static_cast<ptrdiff_t>(axis_of(x, to)), axis_of(x, from));
  return transpose(x, order);
}

Output Emitter::shape(Output x) const {
  return x.shape().is_known() ? vector(x.shape().dims()) : op("Shape", {x}, {{"out_type", DType::int64}});
}

Output Emitter::size_along(Output x, int64_t axis) const {
  if (x.shape().has_rank()) axis = axis_of(x, axis);
  require(axis < limits::kRank, "its axis ", axis, " is out of range");
  if (x.shape()[axis] != kUnknown) return scalar(x.shape()[axis]);
  return op("StridedSlice", {shape(x), Dims{axis}, Dims{axis + 1}, Dims{1}}, "shrink_axis_mask", 1);
}

Output Emitter::sizes_between(Output x, int64_t begin, int64_t end) const {
  return folded([&] { return op("StridedSlice", {shape(x), Dims{begin}, Dims{end}, Dims{1}}); });
}

Output Emitter::join(const Outputs& vectors) const {
  return vectors.size() == 1 ? vectors[0] : op("ConcatV2", {vectors, 0});
}

Output Emitter::positions_along(Output x, int64_t axis) const {
  return folded([&] { return along_axis(count_to(size_along(x, axis)), axis_of(x, axis), rank_of(x)); });
}

Output Emitter::wrap_negative(Output indices, const std::function<Output()>& length) const {
  const auto known = known_integers(indices);
  const SymbolicSizes* elements = known_->elements(indices);
  if (known && std::ranges::none_of(*known, [](int64_t index) { return index < 0; })) return indices;
  if (!known && elements && std::ranges::all_of(*elements, &SymbolicSize::is_dynamic_size)) return indices;
  return folded([&] {
    const Output shifted = op("AddV2", {indices, folded([&] { return cast(length(), indices.dtype()); })});
    return op("SelectV2", {op("Less", {indices, 0}), shifted, indices});
  });
}

Output Emitter::along_axis(Output vector, int64_t axis, int64_t rank) const {
  if (axis == rank - 1) return vector;
  Dims sizes(static_cast<size_t>(rank - axis), 1);
  sizes[0] = -1;
  return op("Reshape", {vector, sizes});
}

int64_t rank_of(Output x) {
  if (x.shape().has_rank()) return x.shape().rank();
  fail(Code::unimplemented, "it needs to know how many axes '", x, "' has, and the file does not tell; ",
       "export the model with the shapes of its inputs");
}

int64_t axis_of(Output x, int64_t axis) {
  if (axis >= 0 && axis < limits::kRank && !x.shape().has_rank()) return axis;
  rank_of(x);
  return x.shape().axis(axis);
}

int64_t length_of(Output vector, std::string_view what) {
  if (!vector.shape().is_known()) fail(Code::unimplemented, "the length of ", what, " must be known before the run");
  require(vector.shape().size() <= limits::kOutputsPerNode, what, " has too many elements: ", vector.shape().size());
  return vector.shape().size();
}

Dims axis_range(int64_t begin, int64_t end) {
  Dims axes(static_cast<size_t>(std::max<int64_t>(end - begin, 0)));
  std::iota(axes.begin(), axes.end(), begin);
  return axes;
}

}  // namespace gradscope::onnx
