#include "core/ops/source/source.h"

#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

void declared_shape(ShapeContext& c) { c.set_shape(c.attr<Shape>("shape")); }

void same_specs(ShapeContext& c) {
  for (size_t i = 0; i < c.output_count(); ++i) c.output(i) = c.spec(i);
}

Output refuse_gradient(const Backward& b) {
  const auto& message = b.attr<std::string>("message");
  fail(Code::invalid_argument, "the graph's author ruled one out", message.empty() ? "" : cat(" (", message, ")"),
       ". Differentiate with respect to a tensor after it, or put a StopGradient on that path");
}

OpDefiner define_identity(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc).signature("input: T", "output: T").types(kAnything).shape(same_specs).view();
}

}  // namespace

Output placeholder(const Scope& scope, DType dtype, const Shape& shape) {
  return scope.add_op("Placeholder", {}, {{"dtype", dtype}, {"shape", shape}}).output();
}

void define_source_ops(Registry& registry) {
  registry.define("NoOp", "Does nothing; gathers control dependencies under one name.")
      .shape(same_specs)
      .view()
      .no_gradient("it has no inputs");

  registry.define("Const", "A constant tensor.")
      .signature("", "output: dtype")
      .type("dtype", kValues)
      .attr("value", AttrKind::tensor)
      .shape([](ShapeContext& c) {
        const auto& value = c.attr<Tensor>("value");
        require(value.dtype() == c.attr<DType>("dtype"), "dtype is ", c.attr<DType>("dtype"), " but the value holds ",
                value.dtype());
        c.set_shape(value.shape());
      })
      .aliasing_kernel([](KernelContext& k) { k.output() = k.attr<Tensor>("value"); })
      .never_fails()
      .no_gradient("it has no inputs");

  registry.define("Placeholder", "A tensor that each run must feed.")
      .signature("", "output: dtype")
      .type("dtype", kValues)
      .attr("shape", Shape::unknown())
      .shape(declared_shape)
      .aliasing_kernel([](KernelContext& k) {
        fail(Code::invalid_argument, "it has no value; feed it a ", k.attr<DType>("dtype"), " tensor of shape ",
             k.node().outputs[0].shape);
      })
      .no_gradient("it has no inputs");

  registry.define("PlaceholderWithDefault", "A tensor that a run may feed; otherwise its input.")
      .signature("input: dtype", "output: dtype")
      .type("dtype", kValues)
      .attr("shape", AttrKind::shape)
      .shape([](ShapeContext& c) {
        const Shape with_default = merge(c.shape(0), c.attr<Shape>("shape"));
        c.set_shape(c.is_building() ? c.attr<Shape>("shape") : with_default);
      })
      .view()
      .gradient(pass_dy);

  registry.define("IdentityN", "Its inputs, unchanged.")
      .signature("input: list(T)", "output: list(T)")
      .shape(same_specs)
      .view()
      .gradient([](const Backward& b) { return b.has_dy(b.wrt) ? b.dy(b.wrt) : Output(); });

  define_identity(registry, "PreventGradient",
                  "Its input, unchanged, but a gradient that has to pass it is refused with the message.")
      .attr("message", std::string())
      .gradient(refuse_gradient);

  define_identity(registry, "Identity", "Its input, unchanged.").gradient(pass_dy);
  registry.define_like("Identity", "Snapshot", "A copy of its input.");
  define_identity(registry, "StopGradient", "Its input, unchanged, as a constant to every gradient.")
      .no_gradient("stopping it is what the op is for");
}

}  // namespace gradscope::ops
