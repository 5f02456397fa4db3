#pragma once

#include "core/graph/node.h"
#include "core/kernels/scatter.h"

// Every scatter and gather validates its indices here, in two stages. The shape rule checks the shapes: each index
// vector has `depth` coordinates, which select a row of the input, so a scatter's updates must have the batch axes of
// the indices followed by the axes of a row. The kernel then calls `locate_rows` or `locate_along`, which checks every
// coordinate and turns it into an offset before any row is written.
namespace gradscope::ops {

/// Indices of any rank, seen as an array of index vectors.
struct IndexLayout {
  /// The number of leading axes of the indices, which enumerate the vectors, or `kUnknown`.
  int64_t batch_rank;
  /// The number of coordinates in each vector, or `kUnknown`.
  int64_t depth;

  /// Returns the layout of a gather's indices, whose last axis holds the coordinates.
  static IndexLayout of_gather(const Shape& indices);
  /// Returns the layout of a scatter's indices. It differs from a gather's only in that rank-1 indices are row numbers.
  static IndexLayout of_scatter(const Shape& indices);
};

/// The shape of the rows of `input` that `indices` name. Refuses a depth that exceeds the rank.
Shape selected_shape(const Shape& input, const Shape& indices, IndexLayout layout);
/// Refuses updates that do not have the selected shape, saying which axes differ.
void check_scatter(const Shape& input, const Shape& indices, const Shape& updates);

bool ignores_bad_indices(const Node& node);
/// Checks every coordinate under the node's `bad_indices_policy`, and returns the selected rows. The result is valid
/// until this thread next calls `locate_rows` or `locate_along`.
const kernels::Rows& locate_rows(const Node& node, const Shape& input, const Tensor& indices, IndexLayout layout);
/// Works like `locate_rows`, for indices that are each one position along `axis`.
const kernels::Rows& locate_along(const Shape& input, int64_t axis, const Tensor& indices,
                                  kernels::BadIndices policy = kernels::BadIndices::refuse);

/// Returns the rows' offsets as the int32 tensor that a RowSum needs. It reuses `buffer` if it can.
Tensor offsets_of(const kernels::Rows& rows, Tensor& buffer);

}  // namespace gradscope::ops
