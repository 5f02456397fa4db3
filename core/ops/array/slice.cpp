// Ops that keep one part of a tensor: a box, or a band of each matrix.
#include "core/kernels/copy.h"
#include "core/ops/array/array.h"
#include "core/ops/array/axes.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"

namespace gradscope::ops {
namespace {

/// A slice size of -1 means the rest of the axis.
constexpr int64_t kRest = -1;

Shape slice_shape(ShapeContext& c) {
  const Shape input = with_entry_per_axis(c, with_entry_per_axis(c, c.shape(0), 1), 2);
  const auto begin = c.integers(1);
  const auto lengths = c.integers(2);
  const Shape wanted = c.sizes(2, /*allow_wildcard=*/true);
  if (!begin) return wanted.has_rank() ? wanted : Shape::of_rank(input.rank());

  Dims dims = wanted.has_rank() ? wanted.dims() : Dims(begin->size(), kUnknown);
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const int64_t first = (*begin)[axis];
    const int64_t available = input.dims()[axis];
    require(first >= 0, "begin[", axis, "] = ", first, " must not be negative");
    if (available == kUnknown) continue;
    require(first <= available, "begin[", axis, "] = ", first, " is not in [0, ", available, "] for shape ", input);
    require(dims[axis] <= available - first, "size[", axis, "] = ", dims[axis], " is too large: from ", first,
            " on, that axis of shape ", input, " has only ", available - first, " elements");
    if (lengths && (*lengths)[axis] == kRest) dims[axis] = available - first;
  }
  return dims;
}

/// The paddings that put a slice back in its place, if they are known.
std::optional<Value> known_margins(const Backward& b) {
  const Dims& whole = b.input().shape().dims();
  if (!b.input().shape().has_rank()) return std::nullopt;
  const auto begin = known_integers(b.input(1));
  const auto lengths = known_integers(b.input(2));
  if (!begin || !lengths) return std::nullopt;
  Dims margins;
  for (size_t axis = 0; axis < whole.size(); ++axis) {
    const bool to_end = (*lengths)[axis] == kRest;
    if (!to_end && whole[axis] == kUnknown) return std::nullopt;
    margins.push_back((*begin)[axis]);
    margins.push_back(to_end ? 0 : whole[axis] - (*begin)[axis] - (*lengths)[axis]);
  }
  return Value::literal(Tensor::of<int64_t>({std::ssize(whole), 2}, margins));
}

Output slice_gradient(const Backward& b) {
  if (const auto margins = known_margins(b)) return pad(b.scope, b.dy(), *margins);
  const Output before = b.input(1);
  const Output whole = shape_of(b.scope, b.input(), before.dtype());
  const Output left_out = sub(b.scope, whole, shape_of(b.scope, b.output(), before.dtype()));
  const Output after = sub(b.scope, left_out, before);
  return pad(b.scope, b.dy(), pack(b.scope, Outputs{before, after}, {{"axis", 1}}));
}

/// Returns how many of the `available` diagonals on one side to keep.
int64_t band_width(const Tensor& given, int64_t available, std::string_view name) {
  const int64_t width = given.integers()[0];
  require(width <= available, name, " is ", width, ", but must be at most ", available, ", or negative to keep all");
  return width < 0 ? available : width;
}

void band_kernel(KernelContext& k) {
  const Tensor& input = k.input(0);
  const int64_t rows = input.dim(-2);
  const int64_t columns = input.dim(-1);
  const int64_t lower = band_width(k.input(1), rows, "num_lower");
  const int64_t upper = band_width(k.input(2), columns, "num_upper");
  fill_zeros(k.output());
  for (int64_t start = 0, row = 0; start < input.size(); start += columns, row = (row + 1) % rows) {
    const int64_t first = std::max<int64_t>(row - lower, 0);
    const int64_t end = std::min(row + upper + 1, columns);
    if (first < end) copy_elements(input, start + first, k.output(), start + first, end - first);
  }
}

}  // namespace

void define_slice_ops(Registry& registry) {
  registry.define("Slice", "The box that starts at begin and has the given sizes, where -1 means to the end.")
      .signature("input: T, begin: Index, size: Index", "output: T")
      .shape([](ShapeContext& c) { c.set_shape(slice_shape(c)); })
      .takes_stored_dtypes()
      .kernel([](KernelContext& k) {
        kernels::copy_from(k.input(0), kernels::row_major(k.input(0).shape(), k.input(1).integers()), k.output());
      })
      .never_fails()
      .layout({.tensors = 0b1, .per_axis = 0b110})
      .gradient(slice_gradient)
      .picks_elements(pick_by_same_op);

  registry.define("MatrixBandPart", "Zeroes each matrix outside so many diagonals below and above; negative keeps all.")
      .signature("input: T, num_lower: Tindex, num_upper: Tindex", "band: T")
      .shape([](ShapeContext& c) {
        c.with_rank(1, 0);
        c.with_rank(2, 0);
        c.set_shape(c.with_rank_at_least(0, 2));
      })
      .takes_stored_dtypes()
      .kernel(band_kernel)
      .gradient([](const Backward& b) { return matrix_band_part(b.scope, b.dy(), b.input(1), b.input(2)); });
}

}  // namespace gradscope::ops
