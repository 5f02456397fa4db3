#include "core/kernels/float_matmul.h"

#include <algorithm>
#include <array>

#include "core/kernels/microkernel.h"
#include "core/kernels/simd.h"
#include "core/kernels/thread_pool.h"

// The product is cut into blocks that fit the caches. A block of `b` is packed into panels. Each panel stays in the
// first-level cache while it is multiplied by every row of a block of `a`. Contiguous rows of `a` are read in place.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::kLanes, simd::load;

constexpr size_t kBlockRows = 128;
constexpr size_t kBlockDepth = 256;
constexpr size_t kBlockColumns = 512;

struct Scratch {
  std::array<float, kBlockDepth * kBlockColumns> panels;
  std::array<float, kBlockRows * kBlockDepth> a;
  std::array<float, kBlockRows * kPanelWidth> result;
  std::array<int32_t, kBlockColumns> row_offsets;
  std::array<int32_t, kBlockColumns> column_offsets;
};

struct Range {
  size_t begin;
  size_t size;

  size_t end() const { return begin + size; }
};

/// Returns a block size that splits `size` evenly into the fewest blocks of at most `most`, so that no block is tiny.
size_t even_block(size_t size, size_t most) { return ((size - 1) / (((size - 1) / most) + 1)) + 1; }

bool is_row_major(const MatrixView& view) { return view.rows.has_uniform_stride() && view.columns.is_contiguous(); }

/// Computes a range of the rows and columns of one matrix product.
class BlockedProduct {
 public:
  BlockedProduct(const MatrixProduct& product, const Matrices& matrices, Scratch& scratch)
      : product_(product), matrices_(matrices), scratch_(scratch) {}

  void run(Range all_rows, Range all_columns) {
    const size_t depth = product_.a.columns.size();
    const size_t block_depth = even_block(depth, kBlockDepth);
    const size_t block_rows = (even_block(all_rows.size, kBlockRows) + 1) / 2 * 2;
    for (size_t step = 0; step < depth; step += block_depth) {
      const Range steps{step, std::min(block_depth, depth - step)};
      for (size_t column = all_columns.begin; column < all_columns.end(); column += kBlockColumns) {
        const Range columns{column, std::min(kBlockColumns, all_columns.end() - column)};
        pack_panels(static_cast<const float*>(matrices_.b), row_offsets(product_.b, steps),
                    column_offsets(product_.b, columns), scratch_.panels.data());
        for (size_t row = all_rows.begin; row < all_rows.end(); row += block_rows) {
          const Range rows{row, std::min(block_rows, all_rows.end() - row)};
          load_rows(rows, steps);
          multiply_block(rows, steps, columns);
        }
      }
    }
  }

 private:
  Offsets row_offsets(const MatrixView& view, Range rows) {
    return view.rows.offsets(rows.begin, rows.size, scratch_.row_offsets.data());
  }
  Offsets column_offsets(const MatrixView& view, Range columns) {
    return view.columns.offsets(columns.begin, columns.size, scratch_.column_offsets.data());
  }

  void load_rows(Range rows, Range steps) {
    const MatrixView& view = product_.a;
    const auto* a = static_cast<const float*>(matrices_.a);
    if (is_row_major(view)) {
      rows_ = a + (static_cast<ptrdiff_t>(rows.begin) * view.rows.stride()) + steps.begin;
      row_stride_ = view.rows.stride();
      return;
    }
    pack_block(a, row_offsets(view, rows), column_offsets(view, steps), scratch_.a.data(), steps.size);
    rows_ = scratch_.a.data();
    row_stride_ = static_cast<ptrdiff_t>(steps.size);
  }

  void multiply_block(Range rows, Range steps, Range columns) {
    const MatrixView& view = product_.result;
    auto* result = static_cast<float*>(matrices_.result);
    const bool accumulate = product_.accumulate || steps.begin > 0;
    const bool is_plain = is_row_major(view);
    for (size_t done = 0; done < columns.size; done += kPanelWidth) {
      const Range panel{columns.begin + done, std::min(kPanelWidth, columns.size - done)};
      PanelProduct part{.a = rows_,
                        .a_stride = row_stride_,
                        .panel = scratch_.panels.data() + (done * steps.size),
                        .result = scratch_.result.data(),
                        .result_stride = kPanelWidth,
                        .rows = rows.size,
                        .depth = steps.size,
                        .accumulate = false};
      const bool is_in_place = is_plain && panel.size == kPanelWidth;
      if (is_in_place) {
        part.result = result + (static_cast<ptrdiff_t>(rows.begin) * view.rows.stride()) + panel.begin;
        part.result_stride = view.rows.stride();
        part.accumulate = accumulate;
      }
      multiply_panel(part);
      if (is_in_place) continue;
      unpack_block(part.result, kPanelWidth, result, row_offsets(view, rows), column_offsets(view, panel), accumulate);
    }
  }

  const MatrixProduct& product_;
  const Matrices& matrices_;
  Scratch& scratch_;
  /// The current block of `a`, in place or packed.
  const float* rows_ = nullptr;
  ptrdiff_t row_stride_ = 0;
};

float dot(const float* x, const float* y, size_t depth) {
  std::array<Floats, 4> sums{};
  size_t step = 0;
#pragma GCC unroll 1
  while (step + (sums.size() * kLanes) <= depth) {
    for (Floats& sum : sums) {
      sum += load(x + step) * load(y + step);
      step += kLanes;
    }
  }
  const Floats lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  float total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
#pragma GCC unroll 1
  for (; step < depth; ++step) total += x[step] * y[step];
  return total;
}

/// Returns whether `vector` is a single row, and all three views have layouts that `vector_times_matrix` supports.
bool suits_vector_product(const MatrixView& vector, const MatrixView& matrix, const MatrixView& result) {
  return vector.rows.size() == 1 && vector.columns.is_contiguous() && result.columns.is_contiguous() &&
         matrix.rows.has_uniform_stride() && matrix.columns.has_uniform_stride() &&
         (matrix.rows.is_contiguous() || matrix.columns.is_contiguous());
}

/// Multiplies a row vector by a matrix. The matrix is not packed, since each of its elements is used only once.
[[gnu::noinline]] void vector_times_matrix(const float* vector, const float* matrix, const MatrixView& view,
                                           Range columns, float* result, bool accumulate) {
  const size_t depth = view.rows.size();
  matrix += static_cast<ptrdiff_t>(columns.begin) * view.columns.stride();
  result += columns.begin;
  if (!accumulate) std::fill_n(result, columns.size, 0.0F);
  if (view.rows.is_contiguous()) {
    for (size_t i = 0; i < columns.size; ++i)
      result[i] += dot(matrix + (static_cast<ptrdiff_t>(i) * view.columns.stride()), vector, depth);
    return;
  }
  for (size_t step = 0; step < depth; ++step) {
    const float* row = matrix + (static_cast<ptrdiff_t>(step) * view.rows.stride());
    const float weight = vector[step];
    for (size_t i = 0; i < columns.size; ++i) result[i] += weight * row[i];
  }
}

void multiply_part(const MatrixProduct& product, const Matrices& matrices, Range rows, Range columns,
                   Scratch& scratch) {
  const auto* a = static_cast<const float*>(matrices.a);
  const auto* b = static_cast<const float*>(matrices.b);
  auto* result = static_cast<float*>(matrices.result);
  if (suits_vector_product(product.a, product.b, product.result)) {
    vector_times_matrix(a, b, product.b, columns, result, product.accumulate);
  } else if (product.b.columns.size() == 1 &&
             suits_vector_product(product.b.transposed(), product.a.transposed(), product.result.transposed())) {
    vector_times_matrix(b, a, product.a.transposed(), rows, result, product.accumulate);
  } else {
    BlockedProduct(product, matrices, scratch).run(rows, columns);
  }
}

/// How each product of a batch is cut up for threads.
struct Split {
  bool is_by_rows = false;
  size_t parts = 1;

  /// Returns part `index` of a side that has `side` rows or columns. The cuts lie at multiples of a panel's width.
  Range part(size_t side, size_t index) const {
    const size_t panels = (side + kPanelWidth - 1) / kPanelWidth;
    const size_t begin = part_start(panels, index, parts) * kPanelWidth;
    return {begin, std::min(side, part_start(panels, index + 1, parts) * kPanelWidth) - begin};
  }
};

/// Chooses how to split a product among threads. More parts balance the load, but each part packs the uncut factor
/// again. So the parts are kept large, unless the uncut factor is a row-major `a`, which needs no packing.
Split split_for(const MatrixProduct& product, size_t batch, size_t threads) {
  if (threads == 1 || batch >= 4 * threads || product.result_overlaps) return {};
  const size_t rows = product.result.rows.size();
  const size_t columns = product.result.columns.size();
  const bool skips_packing = is_row_major(product.a) && rows <= 2 * columns;
  const size_t side = skips_packing ? columns : std::max(rows, columns);
  const size_t per_thread = std::clamp<size_t>(side / (skips_packing ? 2 * kPanelWidth : kBlockRows) / threads, 1, 4);
  if (per_thread == 1 && batch % threads == 0) return {};
  return {.is_by_rows = side != columns,
          .parts = std::min(per_thread * threads, (side + kPanelWidth - 1) / kPanelWidth)};
}

}  // namespace

void float_matmul(const MatrixProduct& product, std::span<const Matrices> batch) {
  const size_t rows = product.result.rows.size();
  const size_t columns = product.result.columns.size();
  // Fetching an element of a factor takes about as long as four multiplications.
  const double work = static_cast<double>(batch.size()) * static_cast<double>(product.a.columns.size()) *
                      static_cast<double>(rows + 4) * static_cast<double>(columns + 4);
  const Split split = split_for(product, batch.size(), threads_for(work));
  const Job job{.items = batch.size() * split.parts, .work = work, .scratch_bytes = sizeof(Scratch)};
  parallel_for(job, [&](const Chunk& chunk) {
    auto& scratch = *reinterpret_cast<Scratch*>(chunk.scratch);
    for (size_t item = chunk.begin; item < chunk.end; ++item) {
      const Range part = split.part(split.is_by_rows ? rows : columns, item % split.parts);
      multiply_part(product, batch[item / split.parts], split.is_by_rows ? part : Range{0, rows},
                    split.is_by_rows ? Range{0, columns} : part, scratch);
    }
  });
}

}  // namespace gradscope::kernels
