// Ops that give running results along an axis.
#include "core/kernels/reduce.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {
namespace {

void scan_shape(ShapeContext& c) {
  const Shape& input = c.with_rank_at_least(0, 1);
  const auto axis = scalar_integer(c, 1);
  if (axis && input.has_rank()) input.axis(*axis);
  c.set_shape(input);
}

kernels::ScanOptions options_of(const KernelContext& k) {
  return {k.input(1).integers()[0], k.attr<bool>("exclusive"), k.attr<bool>("reverse")};
}

/// For each element of the input, the sum of `terms` over the results that it goes into.
Output sum_over_uses(const Backward& b, Output terms) {
  return cumsum(b.scope, terms, b.input(1),
                {{"exclusive", b.attr<bool>("exclusive")}, {"reverse", !b.attr<bool>("reverse")}});
}

// dx = Σ dy · y / x. A zero cannot be divided out, so its products are made again with a 1 in its place. The n-th zero
// of a line matters from the n-th derivative on; before that, every product that it goes into stays 0 without it.
Output cumprod_gradient(const Backward& b) {
  constexpr int kExactOrders = 2;
  const Scope& s = b.scope;
  const Output x = b.input();
  const Output is_zero = equal(s, x, 0);
  const Output zeros_so_far = cumsum(s, cast(s, is_zero, x.dtype()), b.input(1), b.node().copy_attrs({"reverse"}));
  const Output weighted = sum_over_uses(b, mul(s, b.dy(), b.output()));
  Output dx = quotient(s, weighted, select_v2(s, is_zero, 1, x));
  for (int n = 1; n <= kExactOrders; ++n) {
    const Output is_nth_zero = logical_and(s, is_zero, equal(s, zeros_so_far, n));
    const Output without_it =
        cumprod(s, select_v2(s, is_nth_zero, 1, x), b.input(1), b.node().copy_attrs({"exclusive", "reverse"}));
    dx = select_v2(s, is_nth_zero, sum_over_uses(b, mul(s, b.dy(), without_it)), dx);
  }
  return dx;
}

OpDefiner define_scan(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc)
      .signature("x: T, axis: Tidx", "out: T")
      .types(kNumbers)
      .flag("exclusive")
      .flag("reverse")
      .shape(scan_shape)
      .never_fails();
}

}  // namespace

void define_scan_ops(Registry& registry) {
  define_scan(registry, "Cumsum", "Running sums along an axis; exclusive ones leave out the element itself.")
      .kernel([](KernelContext& k) { kernels::running_sum(k.input(0), options_of(k), k.output()); })
      .gradient([](const Backward& b) { return sum_over_uses(b, b.dy()); });

  define_scan(
      registry, "Cumprod",
      "Running products along an axis; exclusive ones leave out the element itself. Derivatives past the second "
      "are wrong where a line holds three or more zeros.")
      .kernel([](KernelContext& k) { kernels::running_product(k.input(0), options_of(k), k.output()); })
      .gradient(cumprod_gradient);
}

}  // namespace gradscope::ops
