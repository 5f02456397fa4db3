#pragma once

#include "core/graph/node.h"
#include "core/kernels/scatter.h"

// How indices address a tensor: the checks that every scatter and gather shares.
namespace gradscope::ops {

/// Indices of any rank, seen as an array of index vectors.
struct IndexLayout {
  /// The leading axes of the indices that number the vectors, or `kUnknown`.
  int64_t batch_rank;
  /// The coordinates per vector, or `kUnknown`.
  int64_t depth;

  /// The last axis is the depth.
  static IndexLayout of_gather(const Shape& indices);
  /// The same, except that rank-1 indices are one row number each.
  static IndexLayout of_scatter(const Shape& indices);
};

/// The shape of the rows of `input` that `indices` name. Refuses a depth that exceeds the rank.
Shape selected_shape(const Shape& input, const Shape& indices, IndexLayout layout);
/// Refuses updates that do not have the selected shape, saying which axes differ.
void check_scatter(const Shape& input, const Shape& indices, const Shape& updates);

bool ignores_bad_indices(const Node& node);
/// Checks every coordinate, under the node's policy. The result holds until this thread's next call.
const kernels::Rows& locate_rows(const Node& node, const Shape& input, const Tensor& indices, IndexLayout layout);
/// The same for indices that are each one position along `axis`.
const kernels::Rows& locate_along(const Shape& input, int64_t axis, const Tensor& indices,
                                  kernels::BadIndices policy = kernels::BadIndices::refuse);

/// The rows' offsets as a RowSum gives them.
Tensor offsets_of(const kernels::Rows& rows, Tensor& buffer);

}  // namespace gradscope::ops
