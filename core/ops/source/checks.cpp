#include <cmath>

#include "core/kernels/promotion.h"
#include "core/ops/define.h"
#include "core/ops/source/source.h"

namespace gradscope::ops {
namespace {

std::string first_elements(const Tensor& tensor, int64_t most) {
  std::string text;
  const int64_t count = most < 0 ? tensor.size() : std::min(most, tensor.size());
  for (int64_t i = 0; i < count; ++i) {
    if (i > 0) text += ' ';
    text += tensor.dtype() == DType::string ? tensor.data<std::string>()[i] : cat(tensor.number_at(i));
  }
  return count < tensor.size() ? text + " …" : text;
}

void assert_holds(KernelContext& k) {
  if (k.input(0).scalar<bool>()) return;
  std::string data;
  for (const Tensor& each : k.inputs().subspan(1)) {
    if (kValues.contains(each.dtype())) data += cat(" [", first_elements(each, k.attr<int64_t>("summarize")), "]");
  }
  fail(Code::invalid_argument, "assertion failed:", data);
}

void check_finite(KernelContext& k) {
  const Tensor numbers = kernels::promoted(k.input(0));
  visit_float(numbers.dtype(), [&]<class T>() {
    const auto elements = numbers.elements<T>();
    const bool has_nan = std::ranges::any_of(elements, [](T x) { return std::isnan(x); });
    const bool has_inf = std::ranges::any_of(elements, [](T x) { return std::isinf(x); });
    require(!has_nan && !has_inf, k.attr<std::string>("message"), " : Tensor had ", has_inf ? "Inf" : "",
            has_inf && has_nan ? " and " : "", has_nan ? "NaN" : "", " values; explainNonFinite finds their source");
  });
  k.output() = k.take_input(0);
}

}  // namespace

void define_check_ops(Registry& registry) {
  registry.define("Assert", "Stops the run, showing the first elements of data, unless the condition holds.")
      .signature("condition: bool, data: list(T)", "")
      .attr("summarize", int64_t{3})
      .shape([](ShapeContext& c) { c.with_rank(0, 0); })
      .takes_stored_dtypes()
      .kernel(assert_holds)
      .effect(Effect::asserts)
      .no_gradient("it has no outputs");

  registry.define("CheckNumerics", "Its input; but a NaN or an infinity in it, or in its gradient, stops the run.")
      .signature("tensor: T", "output: T")
      .types(kFloats)
      .attr("message", AttrKind::string)
      .shape(same_shape)
      .aliasing_kernel(check_finite)
      .gradient([](const Backward& b) {
        return check_numerics(b.scope, b.dy(), {{"message", "the gradient at " + b.attr<std::string>("message")}});
      });

  registry.define("EnsureShape", "Its input, which must fit the given shape.")
      .signature("input: T", "output: T")
      .attr("shape", AttrKind::shape)
      .shape([](ShapeContext& c) { c.set_shape(merge(c.shape(0), c.attr<Shape>("shape"))); })
      .view()
      .gradient(pass_dy);
}

}  // namespace gradscope::ops
