// Ops that distribute the rows of a tensor among several parts, or merge parts into one tensor.
#include "core/ops/array/array.h"
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/scatter/indexing.h"
#include "core/ops/scatter/labelled_rows.h"
#include "core/ops/scatter/scatter.h"

namespace gradscope::ops {
namespace {

void partition_shape(ShapeContext& c) {
  const Shape row = row_shape(c, 0, 1);
  const Tensor* partitions = c.value(1);
  Dims counts(c.output_count(), partitions ? 0 : kUnknown);
  for (const int32_t part : partitions ? partitions->elements<int32_t>() : std::span<const int32_t>()) {
    require(part >= 0 && part < std::ssize(counts), "partitions holds ", part, ", which is not in [0, ", counts.size(),
            ")");
    ++counts[part];
  }
  for (size_t part = 0; part < counts.size(); ++part) c.set_shape(part, Shape{counts[part]} + row);
}

void partition_kernel(KernelContext& k) {
  const int64_t width = k.output().shape().slice(1).size();
  Dims written(k.outputs().size());
  int64_t read = 0;
  for (const int32_t part : k.input(1).elements<int32_t>()) {
    copy_elements(k.input(0), read, k.output(part), written[part], width);
    read += width;
    written[part] += width;
  }
}

/// Partitions the row numbers the same way, to learn where each row of the gradients belongs.
Output partition_gradient(const Backward& b) {
  const Scope& s = b.scope;
  const Output partitions = b.input(1);
  const Output numbers = reshape_like(s, range(s, 0, element_count(s, partitions), 1), partitions);
  const Outputs places = dynamic_partition(s, numbers, partitions, b.node().copy_attrs({"num_partitions"}));
  const Output rows = dynamic_stitch(s, places, b.dys());
  return partitions.shape().rank() == 1 ? rows : reshape_like(s, rows, b.input());
}

void stitch_shape(ShapeContext& c) {
  const size_t count = c.input_count() / 2;
  Shape row = Shape::unknown();
  int64_t rows = 0;
  for (size_t i = 0; i < count; ++i) {
    const Shape own = row_shape(c, count + i, i);
    require(row.compatible_with(own), "the rows of data[", i, "] have shape ", own, " but those before have ", row);
    row = merge(row, own);
    for (const int64_t index : c.integers(i).value_or(Dims())) {
      require(index >= 0, "indices[", i, "] holds ", index, ", but an index must not be negative");
      rows = std::max(rows, index + 1);
    }
  }
  c.set_shape(Shape{c.missed_values() ? kUnknown : rows} + row);
}

void stitch_kernel(KernelContext& k) {
  const size_t count = k.inputs().size() / 2;
  fill_zeros(k.output());
  for (size_t i = 0; i < count; ++i) {
    const kernels::Rows& rows = locate_along(k.output().shape(), 0, k.input(i));
    kernels::scatter(kernels::Combine::assign, rows, k.input(count + i), k.output());
  }
}

bool known_to_be_distinct(const Outputs& lists) {
  Dims all;
  for (const Output list : lists) {
    const auto indices = known_integers(list);
    if (!indices) return false;
    all.insert(all.end(), indices->begin(), indices->end());
  }
  std::ranges::sort(all);
  return std::ranges::adjacent_find(all) == all.end();
}

/// A row that a later one overwrites gets no gradient. To find such rows, this numbers all rows and stitches the
/// numbers with the same indices. Returns the numbers of each list followed by the stitched numbers, or nothing if no
/// index repeats.
Outputs stitched_numbers(const Backward& b) {
  const Scope& s = b.scope;
  const size_t count = b.node().inputs.size() / 2;
  const Outputs lists(b.node().inputs.begin(), b.node().inputs.begin() + static_cast<ptrdiff_t>(count));
  if (known_to_be_distinct(lists)) return {};

  Outputs numbers;
  Output first = s.constant(0, DType::int32);
  for (const Output list : lists) {
    const Output limit = add_v2(s, first, element_count(s, list));
    numbers.push_back(reshape_like(s, range(s, first, limit, 1), list));
    first = limit;
  }
  numbers.push_back(dynamic_stitch(s, lists, numbers));
  return numbers;
}

Output stitch_gradient(const Backward& b) {
  const size_t list = b.wrt - b.node().inputs.size() / 2;
  const Output own = b.input(list);
  const Outputs& numbers = b.once(stitched_numbers);
  if (numbers.empty()) return gather(b.scope, b.dy(), own);
  const Output survived = equal(b.scope, gather(b.scope, numbers.back(), own), numbers[list]);
  return rows_or_zeros(b.scope, b.dy(), select_v2(b.scope, survived, own, -1));
}

}  // namespace

void define_partition_ops(Registry& registry) {
  registry.define("DynamicPartition", "Deals the rows of data out to the outputs that partitions names, in order.")
      .signature("data: T, partitions: int32", "outputs: num_partitions*T")
      .attr("num_partitions", AttrKind::integer)
      .shape(partition_shape)
      .takes_stored_dtypes()
      .kernel(partition_kernel)
      .never_fails()
      .gradient(partition_gradient);

  for (const char* name : {"DynamicStitch", "ParallelDynamicStitch"}) {
    registry.define(name, "Puts the rows of each data at its indices. The last one wins, and a gap holds zeros.")
        .signature("indices: N*int32, data: N*T", "merged: T")
        .shape(stitch_shape)
        .takes_stored_dtypes()
        .kernel(stitch_kernel)
        .never_fails()
        .gradient(nullptr, stitch_gradient);
  }
}

}  // namespace gradscope::ops
