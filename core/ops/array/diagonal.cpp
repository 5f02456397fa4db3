// Ops on one diagonal of the matrices in the last two axes. Diagonal k lies k places above the main one.
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/reduce/reduce.h"

namespace gradscope::ops {
namespace {

std::optional<int64_t> chosen_diagonal(ShapeContext& c, size_t input) {
  const auto range = c.integers(input);
  if (!range) return {};
  require(range->size() == 1 || range->size() == 2, "k must have one or two elements, not ", range->size());
  if (range->front() != range->back())
    fail(Code::unimplemented, "k is the band ", *range, "; take one diagonal at a time");
  return range->front();
}

Shape diagonal_shape(const Shape& matrices, std::optional<int64_t> k) {
  if (!matrices.has_rank()) return matrices;
  const Shape batch = matrices.slice(0, matrices.rank() - 2);
  if (!k || matrices[-2] == kUnknown || matrices[-1] == kUnknown) return batch + Shape{kUnknown};
  require(*k == 0 || (*k > -matrices[-2] && *k < matrices[-1]), "shape ", matrices, " has no diagonal ", *k);
  return batch + Shape{std::min(matrices[-2] + std::min<int64_t>(*k, 0), matrices[-1] - std::max<int64_t>(*k, 0))};
}

kernels::Layout diagonal_in(const Tensor& matrices, const Tensor& which) {
  const int64_t k = which.integers()[0];
  kernels::Layout layout = kernels::row_major(matrices.shape());
  layout.strides.pop_back();
  layout.offset = k >= 0 ? k : -k * layout.strides.back();
  ++layout.strides.back();
  return layout;
}

void check_fits(const Shape& diagonal, const Shape& matrices, std::optional<int64_t> k) {
  const Shape wanted = diagonal_shape(matrices, k);
  require(wanted.compatible_with(diagonal), "the diagonal has shape ", diagonal, ", but ", matrices, " needs ", wanted);
}

/// Infers the shape of MatrixDiagV3. A size of -1 means the smallest that fits, and two of them mean a square matrix.
void matrices_shape(ShapeContext& c) {
  const Shape& diagonal = c.with_rank_at_least(0, 1);
  const auto k = chosen_diagonal(c, 1);
  const auto rows = scalar_integer(c, 2);
  const auto columns = scalar_integer(c, 3);
  c.with_rank(4, 0);
  Shape matrix = Shape::of_rank(2);
  if (k && rows && columns && diagonal[-1] != kUnknown) {
    const int64_t least_rows = diagonal[-1] - std::min<int64_t>(*k, 0);
    const int64_t least_columns = diagonal[-1] + std::max<int64_t>(*k, 0);
    matrix = {*rows < 0 ? least_rows : *rows, *columns < 0 ? least_columns : *columns};
    if (*rows < 0 && *columns < 0) matrix = Dims(2, std::max(least_rows, least_columns));
  }
  const Shape matrices = diagonal.has_rank() ? diagonal.slice(0, diagonal.rank() - 1) + matrix : diagonal;
  if (diagonal[-1] != 0) check_fits(diagonal, matrices, k);
  c.set_shape(matrices);
}

Output without_diagonal(const Backward& b, Output diagonal, Output k) {
  return matrix_set_diag_v3(b.scope, b.dy(), zeros_like(b.scope, diagonal), k);
}

}  // namespace

void define_diagonal_ops(Registry& registry) {
  // Alignment matters only to a band of diagonals, whose lengths differ.
  const auto define = [&](std::string_view name, std::string_view doc, std::string_view in, std::string_view out) {
    return registry.define(name, doc)
        .signature(in, out)
        .types(kNumbersAndBool)
        .choice("align", "LEFT_RIGHT|RIGHT_LEFT|LEFT_LEFT|RIGHT_RIGHT", "RIGHT_LEFT");
  };

  define("MatrixDiagPartV3", "Diagonal k of each matrix.", "input: T, k: int32, padding_value: T", "diagonal: T")
      .shape([](ShapeContext& c) { c.set_shape(diagonal_shape(c.with_rank_at_least(0, 2), chosen_diagonal(c, 1))); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) { kernels::copy_from(k.input(0), diagonal_in(k.input(0), k.input(1)), k.output()); })
      .gradient([](const Backward& b) {
        return matrix_set_diag_v3(b.scope, zeros_like(b.scope, b.input()), b.dy(), b.input(1));
      });

  define("MatrixSetDiagV3", "Matrices with diagonal k replaced.", "input: T, diagonal: T, k: int32", "output: T")
      .shape([](ShapeContext& c) {
        check_fits(c.shape(1), c.with_rank_at_least(0, 2), chosen_diagonal(c, 2));
        same_shape(c);
      })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        kernels::copy_into(k.input(1), k.output_from(0), diagonal_in(k.output(), k.input(2)));
      })
      .gradient([](const Backward& b) { return without_diagonal(b, b.input(1), b.input(2)); },
                [](const Backward& b) { return matrix_diag_part_v3(b.scope, b.dy(), b.input(2), 0); });

  define("MatrixDiagV3", "Matrices of padding_value with a given diagonal k.",
         "diagonal: T, k: int32, num_rows: int32, num_cols: int32, padding_value: T", "output: T")
      .shape(matrices_shape)
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        kernels::copy_broadcast(k.input(4), k.output());
        kernels::copy_into(k.input(0), k.output(), diagonal_in(k.output(), k.input(1)));
      })
      .gradient([](const Backward& b) { return matrix_diag_part_v3(b.scope, b.dy(), b.input(1), 0); }, nullptr, nullptr,
                nullptr,
                [](const Backward& b) {
                  return sum(b.scope, reshape(b.scope, without_diagonal(b, b.input(0), b.input(1)), Dims{-1}), 0);
                });
}

}  // namespace gradscope::ops
