// The list ops that turn the rows of a tensor into items, and items into rows.
#include <algorithm>

#include "core/base/limits.h"
#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/list/define.h"

namespace gradscope::ops {
namespace {

/// Copies consecutive elements of a tensor, starting at `offset`, into a new tensor of this shape.
Tensor piece_of(const Tensor& tensor, int64_t offset, const Shape& shape) {
  Tensor piece(tensor.dtype(), shape);
  copy_elements(tensor, offset, piece, 0, piece.size());
  return piece;
}

/// Stores row i of `rows` as item `positions[i]` of the list, or as item i if `positions` is null.
void set_rows(TensorList& list, const Tensor& rows, const Dims* positions) {
  require(!positions || std::ssize(*positions) == rows.dim(0), "give one index for each of the ", rows.dim(0), " rows");
  const Shape shape = merge(rows.shape().slice(1), list.item_shape());
  if (rows.dim(0) > limits::kListItems)
    fail(Code::resource_exhausted, "a list holds at most ", limits::kListItems, " items");
  for (int64_t row = 0; row < rows.dim(0); ++row) {
    const int64_t index = positions ? (*positions)[static_cast<size_t>(row)] : row;
    list.resize(std::max(list.length(), index + 1));
    list.set(index, piece_of(rows, row * shape.size(), shape));
  }
}

/// Stacks the items at `positions`, or all items if `positions` is null, as the rows of a tensor.
Tensor get_rows(const TensorList& list, const Shape& hint, const Dims* positions) {
  const Shape shape = list.shape_of_unset(hint);
  Tensor rows(list.dtype(), Shape{positions ? std::ssize(*positions) : list.length()} + shape);
  for (int64_t row = 0; row < rows.dim(0) && (positions || rows.size() > 0); ++row) {
    const Tensor item = list.get(positions ? (*positions)[static_cast<size_t>(row)] : row, shape);
    copy_elements(item, 0, rows, row * shape.size(), shape.size());
  }
  return rows;
}

Output row_sizes(const Scope& scope, Output rows) {
  const Shape known = rows.shape().slice(1);
  return known.is_known() ? scope.constant(known.dims(), DType::int32)
                          : slice(scope, shape_of(scope, rows), Dims{1}, Dims{-1});
}

template <size_t kElementShape>
void list_of_rows(ShapeContext& c) {
  c.with_rank_at_least(0, 1);
  set_list(c, element_shape(c, kElementShape));
}

void scatter_rows(KernelContext& k) {
  const int64_t length = k.inputs().size() > 3 ? k.input(3).scalar<int32_t>() : -1;
  k.output() = TensorList::create(k.input(0).dtype(), element_shape(k.input(2)), std::max<int64_t>(length, 0));
  const Dims positions = k.input(1).integers();
  set_rows(TensorList::edit(k.output()), k.input(0), &positions);
  require(length < 0 || TensorList::of(k.output()).length() == length, "an index is not below num_elements, ", length);
}

/// Returns the gradient of rows that were scattered into a list. If several have the same index, only the last gets
/// one.
Output scattered_rows_gradient(const Backward& b, Output rows, Output indices) {
  const Scope& s = b.scope;
  const Output gathered = tensor_list_gather(s, b.dy(), indices, row_sizes(s, rows), item_type(b));
  const Output column = expand_dims(s, indices, 1);
  const Output length = tensor_list_length(s, b.dy());
  const Output unset = fill(s, expand_dims(s, length, 0), Value(0).as(DType::int32));
  const Output order = range(s, 0, size(s, indices), 1);
  const Output winners = s.add_op("TensorScatterMax", {unset, column, order}).output();
  const Output is_last = equal(s, s.add_op("GatherNd", {winners, column}).output(), order);
  return select(s, is_last, gathered, zeros_like(s, gathered));
}

Output gather_gradient(const Backward& b) {
  const Scope& s = b.scope;
  // The rows are summed by index, so that an item that was read twice gets both gradients.
  const Output length = tensor_list_length(s, b.input(0));
  return tensor_list_from_tensor(s, s.add_op("UnsortedSegmentSum", {b.dy(), b.input(1), length}).output(), -1);
}

void concat_items(KernelContext& k) {
  const TensorList& list = typed_list(k);
  const Shape given = element_shape(k.input(1));
  Shape row = merge(list.item_shape().slice(1), given.slice(1));
  for (const auto& [index, item] : list.items()) row = merge(row, item.shape().slice(1));
  const Dims leading = k.input(2).integers();
  k.output(1) = Tensor(DType::int64, {list.length()});
  const std::span lengths(k.output(1).mutable_data<int64_t>(), static_cast<size_t>(list.length()));
  int64_t total = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    const auto item = list.items().find(static_cast<int64_t>(i));
    if (item != list.items().end()) {
      lengths[i] = item->second.dim(0);
    } else {
      lengths[i] = i < leading.size() ? leading[i] : merge(list.item_shape(), given)[0];
    }
    require(lengths[i] >= 0, "item ", i, " is not set; give its length in leading_dims");
    total = add_sizes(total, lengths[i]);
  }
  k.output() = Tensor::zeros(list.dtype(), Shape{total} + row);
  int64_t offset = 0;
  for (size_t i = 0; i < lengths.size(); offset += lengths[i++] * row.size()) {
    const auto item = list.items().find(static_cast<int64_t>(i));
    if (item != list.items().end()) copy_elements(item->second, 0, k.output(), offset, item->second.size());
  }
}

void split_rows(KernelContext& k) {
  const Tensor& rows = k.input(0);
  k.output() = TensorList::create(rows.dtype(), element_shape(k.input(1)), k.input(2).size());
  const int64_t width = rows.shape().slice(1).size();
  int64_t used = 0;
  int64_t index = 0;
  for (const int64_t length : k.input(2).integers()) {
    require(length >= 0 && length <= rows.dim(0) - used, "lengths must add up to the ", rows.dim(0), " rows");
    TensorList::edit(k.output()).set(index++, piece_of(rows, used * width, rows.shape().with(0, length)));
    used += length;
  }
  require(used == rows.dim(0), "lengths must add up to the ", rows.dim(0), " rows");
}

void define_stacking(Registry& registry) {
  list_op(registry, "TensorListFromTensor", "A list of a tensor's rows.",
          "tensor: element_dtype, element_shape: shape_type", "output_handle: variant")
      .shape(list_of_rows<1>)
      .aliasing_kernel([](KernelContext& k) {
        k.output() = TensorList::create(k.input(0).dtype(), element_shape(k.input(1)), 0);
        set_rows(TensorList::edit(k.output()), k.input(0), nullptr);
      })
      .gradient([](const Backward& b) {
        return tensor_list_stack(b.scope, b.dy(), row_sizes(b.scope, b.input()), item_type(b));
      });

  list_op(registry, "TensorListStack", "The items of a list as the rows of a tensor.",
          "input_handle: variant, element_shape: int32", "tensor: element_dtype")
      .attr("num_elements", int64_t{-1})
      .shape([](ShapeContext& c) {
        c.set_shape(Shape{c.attr<int64_t>("num_elements")} + merge(c.held_shape(0), element_shape(c, 1)));
      })
      .aliasing_kernel([](KernelContext& k) {
        const int64_t wanted = k.attr<int64_t>("num_elements");
        require(sizes_compatible(wanted, typed_list(k).length()), "the list has ", typed_list(k).length(),
                " items, not ", wanted);
        k.output() = get_rows(typed_list(k), element_shape(k.input(1)), nullptr);
      })
      .gradient([](const Backward& b) { return tensor_list_from_tensor(b.scope, b.dy(), -1); });

  list_op(registry, "TensorListConcatV2", "The items of a list joined along their first axis, and the length of each.",
          "input_handle: variant, element_shape: shape_type, leading_dims: int64",
          "tensor: element_dtype, lengths: int64")
      .shape([](ShapeContext& c) {
        c.set_shape(Shape{kUnknown} + merge(c.held_shape(0).slice(1), element_shape(c, 1).slice(1)));
        c.set_shape(1, {kUnknown});
      })
      .aliasing_kernel(concat_items)
      .gradient([](const Backward& b) { return tensor_list_split(b.scope, b.dy(), -1, b.output(1)); });

  list_op(registry, "TensorListSplit", "A list of runs of a tensor's rows.",
          "tensor: element_dtype, element_shape: shape_type, lengths: int64", "output_handle: variant")
      .shape(list_of_rows<1>)
      .aliasing_kernel(split_rows)
      .gradient([](const Backward& b) {
        const Output row = row_sizes(b.scope, b.input());
        const Output sizes = concat_v2(b.scope, Outputs{b.scope.constant(Dims{-1}, DType::int32), row}, 0);
        return tensor_list_concat_v2(b.scope, b.dy(), sizes, b.input(2), item_type(b))[0];
      });
}

void define_indexing(Registry& registry) {
  list_op(registry, "TensorListGather", "Some items of a list as the rows of a tensor.",
          "input_handle: variant, indices: int32, element_shape: int32", "values: element_dtype")
      .shape([](ShapeContext& c) { c.set_shape(c.with_rank(1, 1) + merge(c.held_shape(0), element_shape(c, 2))); })
      .aliasing_kernel([](KernelContext& k) {
        const Dims positions = k.input(1).integers();
        k.output() = get_rows(typed_list(k), element_shape(k.input(2)), &positions);
      })
      .gradient(gather_gradient);

  const std::string inputs = "tensor: element_dtype, indices: int32, element_shape: shape_type";
  for (const bool has_length : {false, true}) {
    list_op(registry, has_length ? "TensorListScatterV2" : "TensorListScatter",
            "A list with a tensor's rows at the given indices.", has_length ? inputs + ", num_elements: int32" : inputs,
            "output_handle: variant")
        .shape(list_of_rows<2>)
        .aliasing_kernel(scatter_rows)
        .gradient([](const Backward& b) { return scattered_rows_gradient(b, b.input(0), b.input(1)); });
  }

  list_op(registry, "TensorListScatterIntoExistingList", "A list with some items replaced by a tensor's rows.",
          "input_handle: variant, tensor: element_dtype, indices: int32", "output_handle: variant")
      .shape([](ShapeContext& c) {
        c.with_rank_at_least(1, 1);
        same_list(c);
      })
      .aliasing_kernel([](KernelContext& k) {
        const Dims positions = k.input(2).integers();
        set_rows(changed_list(k), k.input(1), &positions);
      })
      .gradient(
          [](const Backward& b) {
            const Output rest =
                tensor_list_scatter_into_existing_list(b.scope, b.dy(), zeros_like(b.scope, b.input(1)), b.input(2));
            return tensor_list_resize(b.scope, rest, tensor_list_length(b.scope, b.input(0)));
          },
          [](const Backward& b) { return scattered_rows_gradient(b, b.input(1), b.input(2)); });
}

}  // namespace

void define_list_row_ops(Registry& registry) {
  define_stacking(registry);
  define_indexing(registry);
}

}  // namespace gradscope::ops
