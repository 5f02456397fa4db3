#include "core/ops/variable/variable.h"

#include "core/kernels/scatter.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

using kernels::Combine;

Output declare_variable(const Scope& scope, std::string_view op, DType dtype, const Shape& shape, Attrs attrs) {
  attrs.set("dtype", dtype);
  attrs.set("shape", shape);
  return scope.add_op(op, {}, attrs).output();
}

void define_declarations(Registry& registry) {
  const auto define = [&](std::string_view name, std::string_view output, std::string_view doc) {
    return registry.define(name, doc)
        .signature("", output)
        .type("dtype", kValues)
        .attr("shape", AttrKind::shape)
        .attr("container", std::string())
        .attr("shared_name", std::string())
        .effect(Effect::variable)
        .no_gradient("it has no inputs");
  };
  define("VariableV2", "ref: ref dtype", "A variable that keeps its value between runs, and can be used as that value.")
      .shape([](ShapeContext& c) { c.set_shape(c.attr<Shape>("shape")); });
  registry.define_like("VariableV2", "Variable", "An older VariableV2, for which an empty shape means any shape.")
      .shape([](ShapeContext& c) {
        const auto& shape = c.attr<Shape>("shape");
        c.set_shape(shape.rank() == 0 ? Shape::unknown() : shape);
      });
  define("VarHandleOp", "resource: resource", "The handle of a variable that keeps its value between runs.")
      .attr("debug_name", std::string())
      .attr("allowed_devices", std::vector<std::string>())
      .shape([](ShapeContext& c) {
        c.output(0) = {DType::resource, Shape(), c.attr<DType>("dtype"), c.attr<Shape>("shape")};
      });
}

void define_reads(Registry& registry) {
  registry.define("ReadVariableOp", "The value of a variable.")
      .signature("resource: resource", "value: dtype")
      .type("dtype", kValues)
      .shape([](ShapeContext& c) { c.set_shape(c.held_shape(0)); })
      .aliasing_kernel([](KernelContext& k) { k.output() = k.variable(0).read(); })
      .effect(Effect::reads)
      .gradient(pass_dy);

  registry.define("VariableShape", "The sizes of a variable's value.")
      .signature("input: resource", "output: out_type")
      .type("out_type", kIntegers, DType::int32)
      .shape([](ShapeContext& c) { c.set_shape({c.held_shape(0).rank()}); })
      .aliasing_kernel([](KernelContext& k) {
        k.output() = Value(k.variable(0).read().shape().dims()).as(k.attr<DType>("out_type"));
      })
      .effect(Effect::reads)
      .no_gradient("a shape does not depend on the elements");

  const auto define_probe = [&](std::string_view name, std::string_view input) {
    return registry.define(name, "Whether a variable has a value.")
        .signature(input, "is_initialized: bool")
        .shape([](ShapeContext& c) { c.set_shape(Shape()); })
        .takes_stored_dtypes()
        .kernel([](KernelContext& k) { *k.output().mutable_data<bool>() = k.variable(0).is_initialized(); })
        .effect(Effect::reads)
        .no_gradient("its result is a bool");
  };
  define_probe("IsVariableInitialized", "ref: ref dtype").type("dtype", kValues);
  define_probe("VarIsInitializedOp", "resource: resource");
}

/// Refuses a value that does not fit `wanted`. A `ref` output has the value's shape.
void fit_value(ShapeContext& c, const Shape& wanted) {
  require(wanted.compatible_with(c.shape(1)), "the value has shape ", c.shape(1), ", but the variable ",
          c.node().inputs[0].node->name, " needs ", wanted);
  if (c.output_count() > 0) c.set_shape(merge(wanted, c.shape(1)));
}

void keeps_variable_shape(ShapeContext& c) { fit_value(c, c.held_shape(0)); }

/// Without `validate_shape` the sizes that the declaration leaves open may change.
void assigned_shape(ShapeContext& c) {
  const Output variable = c.node().inputs[0];
  if (c.attr<bool>("validate_shape")) {
    keeps_variable_shape(c);
  } else if (variable.dtype() == DType::resource) {
    fit_value(c, variable.spec().held_shape);
  } else {
    // After an earlier write, the ref has that write's shape. The variable itself still checks its declared shape.
    fit_value(c, variable.node->inputs.empty() ? variable.shape() : Shape::unknown());
  }
}

void assign_value(KernelContext& k) { k.variable(0).assign(k.take_input(1)); }

template <Combine kHow>
void combine_with_variable(KernelContext& k) {
  kernels::combine(kHow, k.input(1), k.variable(0).write());
}

void define_writes(Registry& registry) {
  const auto define = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    return registry.define(name, doc)
        .shape(keeps_variable_shape)
        .kernel(kernel)
        .effect(Effect::writes)
        .no_gradient("it changes a variable in place");
  };

  const auto on_ref = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    return define(name, kernel, doc).signature("ref: ref T, value: T", "output_ref: ref T");
  };
  on_ref("Assign", assign_value, "Gives a variable a value.")
      .flag("validate_shape", true)
      .flag("use_locking", true)
      .takes_stored_dtypes()
      .shape(assigned_shape);
  on_ref("AssignAdd", combine_with_variable<Combine::add>, "Adds a value to a variable.")
      .types(kNumbers)
      .flag("use_locking");
  on_ref("AssignSub", combine_with_variable<Combine::sub>, "Subtracts a value from a variable.")
      .types(kNumbers)
      .flag("use_locking");

  const auto on_handle = [&](std::string_view name, Kernel kernel, std::string_view doc) {
    return define(name, kernel, doc).signature("resource: resource, value: dtype", "").type("dtype", kNumbers);
  };
  on_handle("AssignVariableOp", assign_value, "Gives a variable a value.")
      .type("dtype", kValues)
      .flag("validate_shape")
      .takes_stored_dtypes()
      .shape(assigned_shape);
  on_handle("AssignAddVariableOp", combine_with_variable<Combine::add>, "Adds a value to a variable.");
  on_handle("AssignSubVariableOp", combine_with_variable<Combine::sub>, "Subtracts a value from a variable.");
}

}  // namespace

Output variable_v2(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs) {
  return declare_variable(scope, "VariableV2", dtype, shape, std::move(attrs));
}

Output var_handle_op(const Scope& scope, DType dtype, const Shape& shape, Attrs attrs) {
  return declare_variable(scope, "VarHandleOp", dtype, shape, std::move(attrs));
}

void define_variable_ops(Registry& registry) {
  define_declarations(registry);
  define_reads(registry);
  define_writes(registry);
}

}  // namespace gradscope::ops
