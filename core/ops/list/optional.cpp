// TensorFlow's own gradient of a branch receives the forward values wrapped in optionals, so its files need these ops.
//
// An optional is kept as a list with an item per component, and is empty if it has no value. Components may differ in
// dtype, so each lies in a list of its own. ZerosLike and AddN then serve an optional's gradient as they do a list's.
#include "core/ops/list/define.h"

namespace gradscope::ops {
namespace {

void optional_shape(ShapeContext& c) {
  for (size_t i = 0; i < c.input_count(); ++i) {
    require(c.spec(i).dtype != DType::resource, "an optional cannot hold a variable; read the variable first");
  }
  c.set_shape(Shape());
}

void wrap_components(KernelContext& k) {
  k.output() = TensorList::create(DType::variant, Shape(), 0);
  for (const Tensor& component : k.inputs()) {
    Tensor holder = TensorList::create(component.dtype(), component.shape(), 0);
    TensorList::edit(holder).push_back(component);
    TensorList::edit(k.output()).push_back(std::move(holder));
  }
}

void component_shapes(ShapeContext& c) {
  const auto& shapes = c.attr<std::vector<Shape>>("output_shapes");
  require(shapes.size() == c.output_count(), "it has ", c.output_count(), " output_types, but ", shapes.size(),
          " output_shapes");
  for (size_t i = 0; c.is_building() && i < shapes.size(); ++i) c.set_shape(i, shapes[i]);
}

void unwrap_components(KernelContext& k) {
  const TensorList& optional = TensorList::of(k.input(0));
  require(optional.length() > 0, "the optional has no value; test it with OptionalHasValue");
  require(optional.length() == std::ssize(k.outputs()) && optional.items().size() == k.outputs().size(),
          "the optional has ", optional.items().size(), " components, not ", k.outputs().size());
  for (size_t i = 0; i < k.outputs().size(); ++i) {
    const Tensor& component = k.output(i) =
        TensorList::of(optional.items().at(static_cast<int64_t>(i))).get(0, Shape::unknown());
    const Spec& wanted = k.node().outputs[i];
    require(component.dtype() == wanted.dtype && component.shape().compatible_with(wanted.shape), "component ", i,
            " is ", component.dtype(), component.shape(), ", not ", wanted.dtype, wanted.shape);
  }
}

Output component_gradient(const Backward& b) {
  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  for (const Output component : b.node().inputs) {
    dtypes.push_back(component.dtype());
    shapes.push_back(component.shape());
  }
  const Attrs attrs{{"output_types", dtypes}, {"output_shapes", shapes}};
  return b.scope.add_op("OptionalGetValue", {b.dy()}, attrs).output(static_cast<int>(b.wrt));
}

}  // namespace

void define_optional_ops(Registry& registry) {
  registry.define("OptionalFromValue", "An optional that holds these tensors.")
      .signature("components: list(Toutput_types)", "optional: variant")
      .shape(optional_shape)
      .aliasing_kernel(wrap_components)
      .gradient(component_gradient);

  registry.define("OptionalNone", "An optional without a value.")
      .signature("", "optional: variant")
      .shape(optional_shape)
      .aliasing_kernel(wrap_components)
      .no_gradient("it has no inputs");

  registry.define("OptionalHasValue", "Whether an optional has a value.")
      .signature("optional: variant", "has_value: bool")
      .shape([](ShapeContext& c) { c.set_shape(Shape()); })
      .kernel([](KernelContext& k) { *k.output().mutable_data<bool>() = TensorList::of(k.input(0)).length() > 0; })
      .no_gradient("its result is a bool");

  registry.define("OptionalGetValue", "The tensors that an optional holds.")
      .signature("optional: variant", "components: list(output_types)")
      .attr("output_shapes", AttrKind::shapes)
      .shape(component_shapes)
      .aliasing_kernel(unwrap_components)
      .gradient([](const Backward& b) { return b.scope.add_op("OptionalFromValue", {b.dys()}).output(); });
}

}  // namespace gradscope::ops
