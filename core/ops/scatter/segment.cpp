// Ops that combine the rows of a tensor that have the same id.
#include <limits>

#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/reduce/products.h"
#include "core/ops/reduce/reduce.h"
#include "core/ops/scatter/indexing.h"
#include "core/ops/scatter/labelled_rows.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope::ops {
namespace {

using kernels::Combine;

/// Only the unsorted ops are told the number of segments.
bool has_sorted_ids(const Node& node) { return node.inputs.size() == 2; }

void unsorted_segments_shape(ShapeContext& c) {
  const auto count = c.integer(2);
  require(count.value_or(0) >= 0, "num_segments must not be negative, but it is ", count.value_or(0));
  c.set_shape(Shape{count.value_or(kUnknown)} + row_shape(c, 0, 1));
}

void sorted_segments_shape(ShapeContext& c) {
  c.with_rank(1, 1);
  row_shape(c, 0, 1);
  const Shape& data = c.with_rank_at_least(0, 1);
  const auto ids = c.integers(1);
  if (!ids) {
    c.set_shape(data.with(0, kUnknown));
    return;
  }
  require(std::ranges::is_sorted(*ids), "segment ids are not increasing; sort them, or use an UnsortedSegment op");
  if (ids->empty()) {
    c.set_shape(data.with(0, 0));
    return;
  }
  require(ids->front() >= 0, "segment ids must be >= 0, but the first is ", ids->front());
  c.set_shape(data.with(0, add_sizes(ids->back(), 1)));
}

/// Returns the value that a segment without rows holds.
template <class T>
T empty_segment(Combine how, bool is_sorted, DType stored) {
  if (how == Combine::mul) return 1;
  if (how == Combine::add || is_sorted) return 0;
  if (kPromoted.contains(stored)) return static_cast<T>(how == Combine::min ? largest_of(stored) : lowest_of(stored));
  return how == Combine::min ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
}

void combine_segments(KernelContext& k, Combine how) {
  Tensor& output = k.output();
  const bool is_sorted = has_sorted_ids(k.node());
  const kernels::Rows& rows = locate_along(output.shape(), 0, k.input(1), kernels::BadIndices::skip_negative);
  if (how == Combine::add) {
    fill_zeros(output);
  } else {
    visit_number(output.dtype(), [&]<class T>() {
      std::fill_n(output.mutable_data<T>(), output.size(), empty_segment<T>(how, is_sorted, k.node().outputs[0].dtype));
    });
  }
  // The initial 0 must not take part in a minimum or maximum, so each non-empty segment starts from one of its rows.
  if (is_sorted && (how == Combine::min || how == Combine::max))
    kernels::scatter(Combine::assign, rows, k.input(0), output);
  kernels::scatter(how, rows, k.input(0), output);
}

template <Combine kHow>
void segment_kernel(KernelContext& k) {
  combine_segments(k, kHow);
}

void segment_mean_kernel(KernelContext& k) {
  combine_segments(k, Combine::add);
  Tensor& means = k.output();
  const Dims ids = k.input(1).integers();
  const int64_t width = means.shape().slice(1).size();
  for (auto first = ids.begin(); first != ids.end();) {
    const auto end = std::upper_bound(first, ids.end(), *first);
    visit_number(means.dtype(), [&]<class T>() {
      T* row = means.mutable_data<T>() + (*first * width);
      for (int64_t i = 0; i < width; ++i) row[i] /= static_cast<T>(end - first);
    });
    first = end;
  }
}

/// For each row of data, the row of `per_segment` that belongs to its segment.
Output of_own_segment(const Backward& b, Output per_segment) {
  if (has_sorted_ids(b.node())) return gather(b.scope, per_segment, b.input(1));
  return rows_or_zeros(b.scope, per_segment, b.input(1));
}

Output segment_sum_gradient(const Backward& b) { return of_own_segment(b, b.dy()); }

/// Returns, for each element of data, its segment's dy divided by the count of elements there that `takers` marks with
/// 1.
Output equal_share(const Backward& b, Output takers) {
  const Scope& s = b.scope;
  takers = at_least_float32(s, takers);
  const Output dy = at_least_float32(s, b.dy());
  const Output counts = has_sorted_ids(b.node()) ? segment_sum(s, takers, b.input(1))
                                                 : unsorted_segment_sum(s, takers, b.input(1), b.input(2));
  return of_own_segment(b, cast_like(s, quotient(s, dy, maximum(s, counts, 1)), b.dy()));
}

// The elements that equal the result share dy equally.
Output segment_extreme_gradient(const Backward& b) {
  const Output wins = equal(b.scope, b.input(), of_own_segment(b, b.output()));
  return select_v2(b.scope, wins, equal_share(b, cast(b.scope, wins, b.input().dtype())), 0);
}

/// For each row of a matrix, the product of the other rows with its id. Equal ids must be adjacent.
Output product_of_other_rows(const Scope& s, Output rows, Output ids, int64_t count) {
  const Output column = expand_dims(s, ids, 1);
  const Output ones = ones_like(s, rows);
  const auto product_ahead = [&](bool reverse) {
    const Lines lines{0, count, reverse};
    const Output id_changes = not_equal(s, column, further_along(s, column, lines));
    const Output ends = logical_or(s, id_changes, is_last_of_line(s, column, lines));
    const Output factors = select_v2(s, ends, 0, further_along(s, rows, lines));
    return solve_recurrence(s, select_v2(s, ends, ones, 0), factors, lines);
  };
  const Output before = product_ahead(true);
  return mul(s, before, product_ahead(false));
}

// dx = dy · the product of the other rows of the segment
Output segment_product_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const int64_t length = b.input(1).shape().size();
  const Output ids = reshape(s, b.input(1), Dims{-1});
  const Output count = s.to_output(element_count(s, b.input(1)), DType::int32);
  const Output elements = s.to_output(element_count(s, b.input()), DType::int32);
  const Output width = floor_div(s, elements, maximum(s, count, 1));
  const Output data = widened(s, b.input());
  const Output rows = reshape(s, data, pack(s, Outputs{count, width}));
  Output others;
  if (has_sorted_ids(b.node())) {
    others = product_of_other_rows(s, rows, ids, length);
  } else {
    const Outputs sorted = top_k_v2(s, ids, count);
    others = product_of_other_rows(s, gather(s, rows, sorted[1]), sorted[0], length);
    others = gather(s, others, invert_permutation(s, sorted[1]));
  }
  others = reshape_like(s, others, b.input());
  return cast_like(s, product_unless_zero(s, others, widened(s, of_own_segment(b, b.dy()))), b.input());
}

/// Defines a segment op. Its description uses `result` for the reduction, and `if_empty` for an empty segment's value.
OpDefiner define_segments(Registry& registry, std::string_view name, std::string_view result,
                          std::string_view if_empty) {
  const bool is_sorted = name.starts_with("Segment");
  const OpDefiner op = registry.define(
      name, cat("Row i is the ", result, " of the rows of data whose id is i, or ", if_empty, " if there are none. ",
                is_sorted ? "The ids must be sorted." : "A negative id drops a row."));
  if (is_sorted) {
    return op.signature("data: T, segment_ids: Tindices", "output: T")
        .types(kNumbers)
        .shape(sorted_segments_shape)
        .never_fails();
  }
  return op.signature("data: T, segment_ids: Tindices, num_segments: Tnumsegments", "output: T")
      .types(kNumbers)
      .shape(unsorted_segments_shape);
}

}  // namespace

void define_segment_ops(Registry& registry) {
  define_segments(registry, "SegmentSum", "sum", "0")
      .kernel(segment_kernel<Combine::add>)
      .gradient(segment_sum_gradient);
  define_segments(registry, "SegmentMean", "mean", "0").kernel(segment_mean_kernel).gradient([](const Backward& b) {
    return equal_share(b, ones_like(b.scope, b.input()));
  });
  define_segments(registry, "SegmentProd", "product", "1")
      .kernel(segment_kernel<Combine::mul>)
      .gradient(segment_product_gradient);
  define_segments(registry, "SegmentMin", "minimum", "0")
      .kernel(segment_kernel<Combine::min>)
      .gradient(segment_extreme_gradient);
  define_segments(registry, "SegmentMax", "maximum", "0")
      .kernel(segment_kernel<Combine::max>)
      .gradient(segment_extreme_gradient);

  define_segments(registry, "UnsortedSegmentSum", "sum", "0")
      .kernel(segment_kernel<Combine::add>)
      .sums_rows({.rows_input = 0,
                  .locate =
                      [](const KernelContext& k, const Shape& result, Tensor& buffer) {
                        return offsets_of(locate_along(result, 0, k.input(1), kernels::BadIndices::skip_negative),
                                          buffer);
                      }})
      .gradient(segment_sum_gradient);
  define_segments(registry, "UnsortedSegmentProd", "product", "1")
      .kernel(segment_kernel<Combine::mul>)
      .gradient(segment_product_gradient);
  define_segments(registry, "UnsortedSegmentMin", "minimum", "the highest finite number")
      .kernel(segment_kernel<Combine::min>)
      .gradient(segment_extreme_gradient);
  define_segments(registry, "UnsortedSegmentMax", "maximum", "the lowest finite number")
      .kernel(segment_kernel<Combine::max>)
      .gradient(segment_extreme_gradient);
}

}  // namespace gradscope::ops
