#include "core/ops/elementwise/elementwise.h"
#include "core/ops/list/define.h"

namespace gradscope::ops {
namespace {

/// The shape of the item that is read from input 0, given the `element_shape` input.
Shape read_shape(ShapeContext& c, size_t hint) {
  // At run time the kernel checks the item itself, so a while loop need not run this rule on every trip.
  return c.is_building() ? merge(c.held_shape(0), element_shape(c, hint)) : Shape::unknown();
}

Output length_of(const Backward& b) { return tensor_list_length(b.scope, b.input(0)); }

/// Returns the gradients of TensorListSetItem. The item is read first, so that the list can then be changed in place.
Outputs set_item_gradients(const Backward& b) {
  const Output item = tensor_list_get_item(b.scope, b.dy(), b.input(1), shape_of(b.scope, b.input(2)), item_type(b));
  Output rest = tensor_list_set_item(b.scope, b.dy(), b.input(1), zeros_like(b.scope, item));
  if (b.attr<bool>("resize_if_index_out_of_bounds")) rest = tensor_list_resize(b.scope, rest, length_of(b));
  return {rest, {}, item};
}

Output push_back_gradient(const Backward& b) {
  const Input sizes = b.input(1).dtype() == DType::variant ? Input(Dims()) : Input(shape_of(b.scope, b.input(1)));
  return tensor_list_pop_back(b.scope, b.dy(), sizes, item_type(b))[b.wrt];
}

void define_whole_lists(Registry& registry) {
  const auto define_new = [&](std::string_view name, std::string_view doc, std::string_view inputs) {
    return list_op(registry, name, doc, inputs, "handle: variant")
        .shape([](ShapeContext& c) { set_list(c, element_shape(c, 0)); })
        .no_gradient("its inputs are sizes");
  };
  define_new("EmptyTensorList", "A list without items; a max_num_elements of −1 sets no limit.",
             "element_shape: shape_type, max_num_elements: int32")
      .aliasing_kernel([](KernelContext& k) {
        k.output() = TensorList::create(k.attr<DType>("element_dtype"), element_shape(k.input(0)), 0);
        TensorList::edit(k.output()).capacity_limit = k.input(1).scalar<int32_t>();
      });
  define_new("TensorListReserve", "A list of items that read as zeros until they are set.",
             "element_shape: shape_type, num_elements: int32")
      .aliasing_kernel([](KernelContext& k) {
        k.output() =
            TensorList::create(k.attr<DType>("element_dtype"), element_shape(k.input(0)), k.input(1).scalar<int32_t>());
      });

  registry.define("TensorListLength", "The number of items in a list.")
      .signature("input_handle: variant", "length: int32")
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .aliasing_kernel(
          [](KernelContext& k) { k.output() = Value(TensorList::of(k.input(0)).length()).as(DType::int32); })
      .no_gradient("a length does not depend on the items");

  registry.define("TensorListElementShape", "The sizes of a list's items, with −1 for what is unknown.")
      .signature("input_handle: variant", "element_shape: shape_type")
      .aliasing_kernel([](KernelContext& k) {
        const Shape& shape = TensorList::of(k.input(0)).item_shape();
        k.output() = (shape.has_rank() ? Value(shape.dims()) : Value(-1)).as(k.attr<DType>("shape_type"));
      })
      .no_gradient("a shape does not depend on the items");

  registry.define("TensorListResize", "A list cut to a length, or filled up to it with unset items.")
      .signature("input_handle: variant, size: int32", "output_handle: variant")
      .shape(same_list)
      .aliasing_kernel([](KernelContext& k) { changed_list(k).resize(k.input(1).scalar<int32_t>()); })
      .gradient([](const Backward& b) { return tensor_list_resize(b.scope, b.dy(), length_of(b)); });
}

void define_single_items(Registry& registry) {
  list_op(registry, "TensorListPushBack", "A list with one more item at its end.",
          "input_handle: variant, tensor: element_dtype", "output_handle: variant")
      .shape(same_list)
      .aliasing_kernel([](KernelContext& k) {
        TensorList& list = changed_list(k);
        require(list.length() != list.capacity_limit, "the list is full at ", list.length(), " items");
        list.push_back(k.take_input(1));
      })
      .gradient(push_back_gradient, push_back_gradient);

  list_op(registry, "TensorListPopBack", "A list without its last item, and that item.",
          "input_handle: variant, element_shape: int32", "output_handle: variant, tensor: element_dtype")
      .shape([](ShapeContext& c) {
        same_list(c);
        c.set_shape(1, read_shape(c, 1));
      })
      .aliasing_kernel([](KernelContext& k) {
        const int64_t last = typed_list(k).length() - 1;
        require(last >= 0, "the list is empty");
        k.output(1) = typed_list(k).get(last, element_shape(k.input(1)));
        changed_list(k).resize(last);
      })
      .gradient([](const Backward& b) {
        const Output rest = b.dy(0);
        return tensor_list_push_back(b.scope, rest, b.dy(1));
      });

  list_op(registry, "TensorListGetItem", "One item of a list.",
          "input_handle: variant, index: int32, element_shape: int32", "item: element_dtype")
      .shape([](ShapeContext& c) { c.set_shape(read_shape(c, 2)); })
      .aliasing_kernel([](KernelContext& k) {
        k.output() = typed_list(k).get(k.input(1).scalar<int32_t>(), element_shape(k.input(2)));
      })
      .gradient([](const Backward& b) {
        const Output zeros = tensor_list_reserve(b.scope, -1, length_of(b), item_type(b));
        return tensor_list_set_item(b.scope, zeros, b.input(1), b.dy());
      });

  constexpr GradientRule kSetItemRule = [](const Backward& b) { return b.once(set_item_gradients)[b.wrt]; };
  list_op(registry, "TensorListSetItem", "A list with one item replaced.",
          "input_handle: variant, index: int32, item: element_dtype", "output_handle: variant")
      .flag("resize_if_index_out_of_bounds")
      .shape(same_list)
      .aliasing_kernel([](KernelContext& k) {
        TensorList& list = changed_list(k);
        const int64_t index = k.input(1).scalar<int32_t>();
        if (index >= list.length() && k.attr<bool>("resize_if_index_out_of_bounds")) list.resize(index + 1);
        list.set(index, k.take_input(2));
      })
      .gradient(kSetItemRule, nullptr, kSetItemRule);
}

}  // namespace

Shape element_shape(const Tensor& sizes) {
  if (sizes.rank() == 1) return sizes.integers();
  require(sizes.rank() == 0 && sizes.number_at(0) == -1, "element_shape must be a vector, or −1 for any shape");
  return Shape::unknown();
}

Shape element_shape(ShapeContext& c, size_t input) {
  const Tensor* sizes = c.value(input);
  return sizes ? element_shape(*sizes) : Shape::unknown();
}

void set_list(ShapeContext& c, const Shape& item_shape) {
  c.output(0) = {DType::variant, Shape(), c.attr<DType>("element_dtype"), item_shape};
}

void same_list(ShapeContext& c) { c.output(0) = c.spec(0); }

const TensorList& typed_list(const KernelContext& k) {
  const TensorList& list = TensorList::of(k.input(0));
  require(list.dtype() == k.attr<DType>("element_dtype"), "the list holds ", list.dtype(), ", not ",
          k.attr<DType>("element_dtype"));
  return list;
}

TensorList& changed_list(KernelContext& k) { return TensorList::edit(k.output() = k.take_input(0)); }

void define_list_item_ops(Registry& registry) {
  define_whole_lists(registry);
  define_single_items(registry);
}

}  // namespace gradscope::ops
