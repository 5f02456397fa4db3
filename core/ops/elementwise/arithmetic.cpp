#include <array>

#include "core/base/tensor_list.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/promotion.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

constexpr ElementwiseKernels kAdd = for_numbers([](auto x, auto y) { return wrapping(x) + wrapping(y); });

void add_n_shape(ShapeContext& c) {
  c.output(0) = c.spec(0);
  merged_shape(c);
}

/// Adds the list `more` to the list `total` item by item. It works in place unless `total` is shared.
void add_lists(Tensor& total, const Tensor& more) {
  TensorList& sum = TensorList::edit(total);
  const TensorList& term = TensorList::of(more);
  require(sum.length() == term.length() && sum.dtype() == term.dtype(), "the lists must have one length and dtype");
  for (const auto& [index, item] : term.items()) {
    Tensor added = item;
    if (const auto found = sum.items().find(index); found != sum.items().end() && item.dtype() == DType::variant) {
      add_lists(added, found->second);
    } else if (found != sum.items().end()) {
      require(kNumbers.contains(item.dtype()), "lists of ", item.dtype(), " cannot be added");
      added = Tensor(promoted(item.dtype()), merge(item.shape(), found->second.shape()));
      const std::array terms{kernels::promoted(item), kernels::promoted(found->second)};
      kernels::apply_elementwise(kAdd[added.dtype()], terms, added, 0);
      added = kernels::demoted(added, item.dtype());
    }
    sum.set(index, std::move(added));
  }
}

void add_n_kernel(KernelContext& k) {
  if (k.input(0).dtype() == DType::variant) {
    k.output() = k.take_input(0);
    for (const Tensor& term : k.inputs().subspan(1)) add_lists(k.output(), term);
    return;
  }
  if (k.inputs().size() == 1) {
    k.output_from(0);
    return;
  }
  Tensor& total = k.output();
  const void* so_far = k.input(0).data();
  for (const Tensor& term : k.inputs().subspan(1)) {
    const std::array operands{so_far, term.data()};
    kAdd[total.dtype()](operands.data(), total.mutable_data(), static_cast<size_t>(total.size()), 0);
    so_far = total.data();
  }
}

Output negate_dy(const Backward& b) { return neg(b.scope, b.dy()); }

// ∂(x − y)²/∂x = 2(x − y)
Output minuend_gradient(const Backward& b) {
  const Output difference = sub(b.scope, b.input(0), b.input(1));
  return chain(b, add_v2(b.scope, difference, difference));
}

/// The rule of an op that picks x where `PicksX` holds and y elsewhere: dy goes to the one that was picked.
template <const Builder<2>& PicksX>
Output route_to_picked(const Backward& b) {
  const Output picks_x = PicksX(b.scope, b.input(0), b.input(1));
  return b.wrt == 0 ? select_v2(b.scope, picks_x, b.dy(), 0) : select_v2(b.scope, picks_x, 0, b.dy());
}

}  // namespace

void define_arithmetic_ops(Registry& registry) {
  binary_op(registry, "AddV2", "x + y.", kNumbers)
      .category(Category::addition)
      .formula("$0 + $1")
      .kernel(kAdd)
      .gradient(pass_dy, pass_dy);

  registry.define_like("AddV2", "Add", "x + y; joins strings too.")
      .types(kNumbers | DTypeSet{DType::string})
      .kernel(with_strings(kAdd, [](const auto& x, const auto& y) { return x + y; }));

  registry.define("AddN", "The sum of tensors of one shape, or of lists.")
      .category(Category::addition)
      .signature("inputs: N*T", "sum: T")
      .types(kNumbers | DTypeSet{DType::variant})
      .shape(add_n_shape)
      .kernel(add_n_kernel)
      .folds(kAdd)
      .overwrites(0)
      .never_fails()
      .gradient(pass_dy);

  binary_op(registry, "Sub", "x − y.", kNumbers)
      .category(Category::addition)
      .formula("$0 − $1")
      .kernel(for_numbers([](auto x, auto y) { return wrapping(x) - wrapping(y); }))
      .gradient(pass_dy, negate_dy);

  binary_op(registry, "Mul", "x · y.", kNumbers)
      .category(Category::multiplication)
      .formula("$0 · $1")
      .kernel(for_numbers([](auto x, auto y) { return wrapping(x) * wrapping(y); }))
      .gradient([](const Backward& b) { return mul(b.scope, b.dy(), b.input(1)); },
                [](const Backward& b) { return mul(b.scope, b.dy(), b.input(0)); });

  unary_op(registry, "Neg", "−x.", kNumbers)
      .formula("−$0")
      .kernel(for_numbers([](auto x) { return -wrapping(x); }))
      .gradient(negate_dy);

  unary_op(registry, "Square", "x².", kNumbers)
      .formula("$0²")
      .kernel(for_numbers([](auto x) { return wrapping(x) * wrapping(x); }))
      .gradient([](const Backward& b) {  // dx = dy · 2x, where x + x spares a constant
        return mul(b.scope, b.dy(), add_v2(b.scope, b.input(), b.input()));
      });

  binary_op(registry, "SquaredDifference", "(x − y)².", kNumbers)
      .formula("($0 − $1)²")
      .kernel(for_numbers([](auto x, auto y) { return (wrapping(x) - wrapping(y)) * (wrapping(x) - wrapping(y)); }))
      .gradient(minuend_gradient, [](const Backward& b) { return neg(b.scope, minuend_gradient(b)); });

  // Only NaN differs from itself, and a NaN y fails the comparison and so is picked.
  binary_op(registry, "Maximum", "The larger of x and y, or NaN if either is. A tie's gradient goes to x.", kNumbers)
      .category(Category::clip)
      .kernel(for_numbers([](auto x, auto y) { return x >= y || x != x ? x : y; }))
      .gradient(route_to_picked<greater_equal>, route_to_picked<greater_equal>);

  binary_op(registry, "Minimum", "The smaller of x and y, or NaN if either is. A tie's gradient goes to x.", kNumbers)
      .category(Category::clip)
      .kernel(for_numbers([](auto x, auto y) { return x <= y || x != x ? x : y; }))
      .gradient(route_to_picked<less_equal>, route_to_picked<less_equal>);
}

}  // namespace gradscope::ops
