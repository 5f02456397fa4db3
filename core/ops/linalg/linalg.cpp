// Products of matrices, and of batches of them.
#include "core/ops/linalg/linalg.h"

#include <array>

#include "core/ops/define.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/linalg/batch_product.h"

namespace gradscope::ops {
namespace {

/// Returns the name of the attribute that says whether a factor is transposed.
const char* transpose_attr_name(const Node& node, size_t factor) {
  constexpr std::array kOfMatrices{"transpose_a", "transpose_b"};
  constexpr std::array kOfBatches{"adj_x", "adj_y"};
  return (node.def->find_attr(kOfMatrices[0]) ? kOfMatrices : kOfBatches)[factor];
}

bool is_transposed(const Node& node, size_t factor) { return node.attr<bool>(transpose_attr_name(node, factor)); }

/// The shape of one matrix of the product.
Shape matrix_shape(const ShapeContext& c) {
  const Shape& a = c.with_rank_at_least(0, 2);
  const Shape& b = c.with_rank_at_least(1, 2);
  const bool transpose_a = is_transposed(c.node(), 0);
  const bool transpose_b = is_transposed(c.node(), 1);
  const int64_t columns_of_a = a[transpose_a ? -2 : -1];
  const int64_t rows_of_b = b[transpose_b ? -1 : -2];
  require(sizes_compatible(columns_of_a, rows_of_b), c.input_name(0), a, transpose_a ? " transposed" : "", " has ",
          columns_of_a, " columns but ", c.input_name(1), b, transpose_b ? " transposed" : "", " has ", rows_of_b,
          " rows; they must be equal, so check the order of ", c.input_name(0), " and ", c.input_name(1), ", ",
          transpose_attr_name(c.node(), 0), " and ", transpose_attr_name(c.node(), 1));
  return {a[transpose_a ? -1 : -2], b[transpose_b ? -2 : -1]};
}

Shape batch_shape(const ShapeContext& c, size_t factor) {
  const Shape& whole = c.with_rank_at_least(factor, 2);
  return whole.has_rank() ? whole.slice(0, whole.rank() - 2) : whole;
}

void mat_mul_shape(ShapeContext& c) {
  c.with_rank(0, 2);
  c.with_rank(1, 2);
  c.set_shape(matrix_shape(c));
}

void equal_batches_shape(ShapeContext& c) {
  const Shape x = batch_shape(c, 0);
  const Shape y = batch_shape(c, 1);
  require(x.compatible_with(y), "x", c.shape(0), " and y", c.shape(1),
          " must agree before their last two axes; BatchMatMulV2 broadcasts");
  c.set_shape(merge(x, y) + matrix_shape(c));
}

void broadcast_batches_shape(ShapeContext& c) {
  const Shape matrix = matrix_shape(c);
  c.set_shape(broadcast(batch_shape(c, 0), batch_shape(c, 1)) + matrix);
}

// da = dy · bᵀ and db = aᵀ · dy. A factor that was transposed gets the transpose of its formula.
Output factor_gradient(const Backward& b) {
  const Node& node = b.node();
  const auto times = [&](Output left, bool transpose_left, Output right, bool transpose_right) {
    const Attrs attrs{{transpose_attr_name(node, 0), transpose_left}, {transpose_attr_name(node, 1), transpose_right}};
    return b.scope.add_op(node.op, {left, right}, attrs).output();
  };
  const bool transpose_a = is_transposed(node, 0);
  const bool transpose_b = is_transposed(node, 1);
  if (b.wrt == 0) {
    return transpose_a ? times(b.input(1), transpose_b, b.dy(), true) : times(b.dy(), false, b.input(1), !transpose_b);
  }
  return transpose_b ? times(b.dy(), true, b.input(0), transpose_a) : times(b.input(0), !transpose_a, b.dy(), false);
}

Output broadcast_factor_gradient(const Backward& b) {
  const Output repeated = factor_gradient(b);
  if (b.input(1 - b.wrt).shape().rank() == 2) return repeated;
  return unbroadcast(b.scope, repeated, {b.input(b.wrt), repeated}, 0);
}

OpDefiner as_product(OpDefiner op, ShapeRule shape_rule, GradientRule rule) {
  return op.types(kNumbers)
      .category(Category::product)
      .shape(shape_rule)
      .kernel([](KernelContext& k) {
        const auto factor = [&](size_t i) {
          return Factor{k.input(i), is_transposed(k.node(), i), k.input_strides(i)};
        };
        multiply_batches(factor(0), factor(1), k.output());
      })
      .takes_strided(0)
      .takes_strided(1)
      .never_fails()
      .gradient(rule, rule);
}

OpDefiner define_batch_product(Registry& registry, std::string_view name, std::string_view doc) {
  return registry.define(name, doc)
      .signature("x: T, y: T", "output: T")
      .flag("adj_x")
      .flag("adj_y")
      .flag("grad_x")
      .flag("grad_y");
}

}  // namespace

// The `grad_…` flags hint to a compiler that an operand is a gradient. They do not change the product.
void define_linalg_ops(Registry& registry) {
  as_product(registry.define("MatMul", "The product of two matrices, either of which may be transposed first.")
                 .signature("a: T, b: T", "product: T")
                 .flag("transpose_a")
                 .flag("transpose_b")
                 .flag("grad_a")
                 .flag("grad_b"),
             mat_mul_shape, factor_gradient);

  as_product(define_batch_product(registry, "BatchMatMul",
                                  "Products of the matrices in the last two axes; the other axes must agree."),
             equal_batches_shape, factor_gradient);

  as_product(define_batch_product(registry, "BatchMatMulV2",
                                  "Products of the matrices in the last two axes; the other axes broadcast."),
             broadcast_batches_shape, broadcast_factor_gradient);
}

}  // namespace gradscope::ops
