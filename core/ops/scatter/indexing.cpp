#include "core/ops/scatter/indexing.h"

namespace gradscope::ops {
namespace {

kernels::Rows& reused_rows() {
  thread_local kernels::Rows rows;
  return rows;
}

}  // namespace

IndexLayout IndexLayout::of_gather(const Shape& indices) {
  if (!indices.has_rank()) return {kUnknown, kUnknown};
  require(indices.rank() > 0, "indices must have an axis, but it is a scalar; for row i alone, write [i]");
  return {indices.rank() - 1, indices[-1]};
}

IndexLayout IndexLayout::of_scatter(const Shape& indices) {
  return indices.rank() == 1 ? IndexLayout{1, 1} : of_gather(indices);
}

Shape selected_shape(const Shape& input, const Shape& indices, IndexLayout layout) {
  if (layout.depth == kUnknown || !input.has_rank()) return Shape::unknown();
  if (layout.depth > input.rank()) {
    fail(Code::invalid_argument, "The index depth ", layout.depth, " of indices[shape=", indices, "] exceeds the rank ",
         input.rank(), " of input[shape=", input, "]",
         input.rank() > 0 ? "; the last axis holds the coordinates of one index, so for rows 0 and 2 write [[0],[2]]"
                          : "; a scalar has no axis to index");
  }
  return indices.slice(0, layout.batch_rank) + input.slice(layout.depth);
}

void check_scatter(const Shape& input, const Shape& indices, const Shape& updates) {
  const IndexLayout layout = IndexLayout::of_scatter(indices);
  const Shape wanted = selected_shape(input, indices, layout);
  if (!indices.has_rank() || !updates.has_rank()) return;

  const auto remedy = [&] { return wanted.has_rank() ? cat("; updates should be ", wanted) : std::string(); };
  if (updates.rank() > 0 && !sizes_compatible(indices[0], updates[0])) {
    fail(Code::invalid_argument, "Dimensions [0,1) of indices[shape=", indices, "] = ", indices[0],
         " must match dimensions [0,1) of updates[shape=", updates, "] = ", updates[0], remedy());
  }
  const int64_t batch = layout.batch_rank;
  if (updates.rank() < batch || !indices.slice(0, batch).compatible_with(updates.slice(0, batch))) {
    fail(Code::invalid_argument, "Dimensions [0,", batch, ") of indices[shape=", indices, "] must match dimensions [0,",
         batch, ") of updates[shape=", updates, "]", remedy());
  }
  if (!wanted.compatible_with(updates)) {
    fail(Code::invalid_argument, "Dimensions [", layout.depth, ",", input.rank(), ") of input[shape=", input,
         "] must match dimensions [", batch, ",", updates.rank(), ") of updates[shape=", updates, "]", remedy());
  }
}

bool ignores_bad_indices(const Node& node) {
  return node.def->find_attr("bad_indices_policy") && node.attr<std::string>("bad_indices_policy") == "IGNORE";
}

const kernels::Rows& locate_rows(const Node& node, const Shape& input, const Tensor& indices, IndexLayout layout) {
  int64_t count = 1;
  for (int64_t axis = 0; axis < layout.batch_rank; ++axis) count = multiply_sizes(count, indices.dim(axis));
  const auto policy = ignores_bad_indices(node) ? kernels::BadIndices::skip : kernels::BadIndices::refuse;

  kernels::Rows& rows = reused_rows();
  rows.locate(indices, count, layout.depth, input, policy);
  return rows;
}

const kernels::Rows& locate_along(const Shape& input, int64_t axis, const Tensor& indices, kernels::BadIndices policy) {
  kernels::Rows& rows = reused_rows();
  rows.locate(indices, indices.size(), 1, input, policy, axis);
  return rows;
}

Tensor offsets_of(const kernels::Rows& rows, Tensor& buffer) {
  const auto count = static_cast<int64_t>(rows.offsets().size());
  if (!buffer || buffer.is_shared() || buffer.size() != count) buffer = Tensor(DType::int32, {count});
  std::ranges::copy(rows.offsets(), buffer.mutable_data<uint32_t>());
  return buffer;
}

}  // namespace gradscope::ops
