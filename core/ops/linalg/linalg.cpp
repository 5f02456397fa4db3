#include "core/ops/linalg/linalg.h"

#include "core/kernels/matmul.h"
#include "core/ops/define.h"

namespace gradscope::ops {
namespace {

void mat_mul_shape(ShapeContext& c) {
  const Shape a = c.with_rank(0, 2);
  const Shape b = c.with_rank(1, 2);
  const bool transpose_a = c.attr<bool>("transpose_a");
  const bool transpose_b = c.attr<bool>("transpose_b");
  const int64_t columns_of_a = a[transpose_a ? 0 : 1];
  const int64_t rows_of_b = b[transpose_b ? 1 : 0];
  require(sizes_compatible(columns_of_a, rows_of_b), "a", a, transpose_a ? " transposed" : "", " has ", columns_of_a,
          " columns but b", b, transpose_b ? " transposed" : "", " has ", rows_of_b,
          " rows; they must be equal, so check the order of a and b, transpose_a and transpose_b");
  c.set_shape({a[transpose_a ? 1 : 0], b[transpose_b ? 0 : 1]});
}

void mat_mul_kernel(KernelContext& k) {
  const Tensor& a = k.input(0);
  const Tensor& b = k.input(1);
  Tensor& product = k.output();
  const bool transpose_a = k.attr<bool>("transpose_a");
  const bool transpose_b = k.attr<bool>("transpose_b");
  const int64_t rows = product.dim(0);
  const int64_t columns = product.dim(1);
  const int64_t depth = a.dim(transpose_a ? 0 : 1);
  visit_number(product.dtype(), [&]<class T>() {
    kernels::matmul<T>(
        {.data = a.data<T>(), .stride = a.dim(1), .transposed = transpose_a},
        {.data = b.data<T>(), .stride = b.dim(1), .transposed = transpose_b},
        {.data = product.mutable_data<T>(), .stride = columns, .rows = rows, .columns = columns, .depth = depth});
  });
}

Attrs transposing(bool a, bool b) { return {{"transpose_a", a}, {"transpose_b", b}}; }

// da = dy · bᵀ, or the transpose of that if a was transposed.
Output mat_mul_gradient_of_a(const Backward& b) {
  const bool transpose_b = b.attr<bool>("transpose_b");
  return b.attr<bool>("transpose_a") ? mat_mul(b.scope, b.input(1), b.dy(), transposing(transpose_b, true))
                                     : mat_mul(b.scope, b.dy(), b.input(1), transposing(false, !transpose_b));
}

// db = aᵀ · dy, or the transpose of that if b was transposed.
Output mat_mul_gradient_of_b(const Backward& b) {
  const bool transpose_a = b.attr<bool>("transpose_a");
  return b.attr<bool>("transpose_b") ? mat_mul(b.scope, b.dy(), b.input(0), transposing(true, transpose_a))
                                     : mat_mul(b.scope, b.input(0), b.dy(), transposing(!transpose_a, false));
}

}  // namespace

void define_linalg_ops(Registry& registry) {
  registry.define("MatMul", "The product of two matrices, either of which may be transposed first.")
      .signature("a: T, b: T", "product: T")
      .types(kNumbers)
      .flag("transpose_a")
      .flag("transpose_b")
      // Hints to a compiler that an operand is a gradient. They do not change the product.
      .flag("grad_a")
      .flag("grad_b")
      .shape(mat_mul_shape)
      .kernel(mat_mul_kernel)
      .never_fails()
      .gradient(mat_mul_gradient_of_a, mat_mul_gradient_of_b);
}

}  // namespace gradscope::ops
