#include <array>

#include "core/kernels/elementwise.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

constexpr ElementwiseKernels kSelect =
    for_values([](bool condition, auto t, auto e) { return condition ? std::move(t) : std::move(e); });

void select_shape(ShapeContext& c) {
  require(c.shape(1).compatible_with(c.shape(2)), "t has shape ", c.shape(1), " but e has shape ", c.shape(2),
          "; give them one shape, or use SelectV2, which broadcasts");
  const Shape branches = merge(c.shape(1), c.shape(2));
  const Shape& condition = c.shape(0);
  if (condition.rank() < 1) {
    c.set_shape(branches);
    return;
  }

  const bool picks_rows = condition.rank() == 1 && branches.rank() != 0;
  const Shape expected =
      picks_rows ? condition + Shape::of_rank(branches.has_rank() ? branches.rank() - 1 : kUnknown) : condition;
  require(expected.compatible_with(branches), "condition has shape ", condition, " but t and e have shape ", branches,
          "; give one condition in all, one per row or one per element, or use SelectV2, which broadcasts");
  c.set_shape(merge(expected, branches));
}

void select_kernel(KernelContext& k) {
  Tensor& output = k.output();
  std::array operands{k.input(0), k.input(1), k.input(2)};
  Tensor& condition = operands[0];
  if (condition.rank() == 1 && output.rank() > 1) {
    Dims one_per_row(static_cast<size_t>(output.rank()), 1);
    one_per_row[0] = condition.size();
    condition = condition.reshaped(one_per_row);
  }
  kernels::apply_elementwise(kSelect[output.dtype()], operands, output, 0);
}

Output select_gradient(const Backward& b) {
  const Output zeros = zeros_like(b.scope, b.dy());
  return b.wrt == 1 ? select(b.scope, b.input(0), b.dy(), zeros) : select(b.scope, b.input(0), zeros, b.dy());
}

Output select_v2_gradient(const Backward& b) {
  return b.wrt == 1 ? select_v2(b.scope, b.input(0), b.dy(), 0) : select_v2(b.scope, b.input(0), 0, b.dy());
}

}  // namespace

void define_select_ops(Registry& registry) {
  registry.define("Select", "t where the condition holds and e elsewhere. A vector of conditions picks whole rows.")
      .category(Category::selection)
      .signature("condition: bool, t: T, e: T", "output: T")
      .shape(select_shape)
      .kernel(select_kernel)
      .overwrites(1)
      .never_fails()
      .gradient(nullptr, select_gradient, select_gradient);

  registry.define("SelectV2", "t where the condition holds and e elsewhere. All three broadcast.")
      .category(Category::selection)
      .signature("condition: bool, t: T, e: T", "output: T")
      .shape(broadcast_shape)
      .kernel(kSelect)
      .broadcasts()
      .gradient(nullptr, select_v2_gradient, select_v2_gradient);
}

}  // namespace gradscope::ops
