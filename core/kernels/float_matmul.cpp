#include "core/kernels/float_matmul.h"

#include <algorithm>
#include <array>
#include <memory>

#include "core/kernels/simd.h"

// Both factors are copied, a block at a time, into panels that the innermost loop reads straight through. That loop
// keeps a 4 × 8 tile of the product in eight registers; a larger tile no longer fits in the 16 that x86 has.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::load, simd::splat, simd::store;

constexpr size_t kTileRows = 4;
constexpr size_t kTileColumns = 8;
/// A panel of each factor fits in the first-level cache. Smaller blocks of `b` measure slower.
constexpr size_t kBlockDepth = 512;
constexpr size_t kBlockColumns = 512;

struct alignas(64) Panels {
  std::array<float, kBlockDepth * kTileRows> a;
  std::array<float, kBlockDepth * kBlockColumns> b;
};

/// A factor as lines along the depth: the rows of `a`, or the columns of `b`.
struct Lines {
  const float* data;
  size_t line_stride;
  size_t depth_stride;

  Lines from(size_t line, size_t step) const {
    return {data + line * line_stride + step * depth_stride, line_stride, depth_stride};
  }
};

Lines lines_of(const Factor<float>& factor, bool lines_are_stored_rows) {
  const auto stride = static_cast<size_t>(factor.stride);
  return lines_are_stored_rows ? Lines{factor.data, stride, 1} : Lines{factor.data, 1, stride};
}

/// Copies four steps of four lines that each lie along memory, so that each step does.
void transpose_square(const float* from, size_t stride, float* to, size_t width) {
  const Floats a = load(from);
  const Floats b = load(from + stride);
  const Floats c = load(from + 2 * stride);
  const Floats d = load(from + 3 * stride);
  const Floats ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Floats ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Floats cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Floats cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store(to + width, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store(to + 2 * width, __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store(to + 3 * width, __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

/// Interleaves `count` lines into a panel `width` wide, filling what is left with zeros.
void pack(Lines lines, size_t count, size_t depth, size_t width, float* panel) {
  for (size_t first = 0; first < width; first += simd::kLanes) {
    const size_t present = first < count ? std::min(count - first, simd::kLanes) : 0;
    const float* from = present > 0 ? lines.from(first, 0).data : nullptr;
    float* to = panel + first;
    size_t step = 0;
    if (present == simd::kLanes && lines.line_stride == 1) {
      for (; step < depth; ++step) store(to + step * width, load(from + step * lines.depth_stride));
    } else if (present == simd::kLanes) {
      for (; step + 4 <= depth; step += 4) transpose_square(from + step, lines.line_stride, to + step * width, width);
    }
    for (; step < depth; ++step) {
      store(to + step * width, Floats{});
      for (size_t line = 0; line < present; ++line)
        to[step * width + line] = from[line * lines.line_stride + step * lines.depth_stride];
    }
  }
}

[[gnu::noinline]] void multiply_tile(const float* a, const float* b, size_t depth, float* out, size_t stride,
                                     bool accumulate) {
  std::array<Floats, 2 * kTileRows> sums{};
  const float* end = a + depth * kTileRows;
  // Hidden, or the compiler would give each splat an offset of its own, which costs V8 an instruction each.
  static const volatile size_t hidden_advance = kTileRows;
  const size_t advance = hidden_advance;
  const auto step = [&] {
    const Floats left = load(b);
    const Floats right = load(b + simd::kLanes);
    for (size_t row = 0; row < kTileRows; ++row) {
      const Floats weight = splat(a[row]);
      sums[2 * row] += weight * left;
      sums[2 * row + 1] += weight * right;
    }
    a += advance;
    b += kTileColumns;
    return a != end;
  };
  // Four steps a turn share the engine's loop checks. Without a test between them, V8 hoists the loads and spills.
#pragma GCC unroll 1
  while (step() && step() && step() && step()) {
  }
  for (size_t i = 0; i < sums.size(); ++i) {
    float* to = out + i / 2 * stride + i % 2 * simd::kLanes;
    store(to, accumulate ? load(to) + sums[i] : sums[i]);
  }
}

/// A tile that hangs over the edge of the product.
void multiply_edge(const float* a, const float* b, size_t depth, float* out, size_t stride, bool accumulate,
                   size_t rows, size_t columns) {
  std::array<float, kTileRows * kTileColumns> tile;
  multiply_tile(a, b, depth, tile.data(), kTileColumns, false);
  for (size_t row = 0; row < rows; ++row) {
    for (size_t column = 0; column < columns; ++column) {
      float& sum = out[row * stride + column];
      sum = (accumulate ? sum : 0) + tile[row * kTileColumns + column];
    }
  }
}

void multiply_blocks(Lines a, Lines b, const Product<float>& product) {
  const auto rows = static_cast<size_t>(product.rows);
  const auto columns = static_cast<size_t>(product.columns);
  const auto depth = static_cast<size_t>(product.depth);
  const auto stride = static_cast<size_t>(product.stride);
  thread_local const auto panels = std::make_unique_for_overwrite<Panels>();
  float* a_panel = panels->a.data();
  float* b_panels = panels->b.data();

  // Equal blocks, so that the last is no sliver.
  const size_t block_depth = (depth - 1) / ((depth - 1) / kBlockDepth + 1) + 1;
  for (size_t first_column = 0; first_column < columns; first_column += kBlockColumns) {
    const size_t width = std::min(kBlockColumns, columns - first_column);
    for (size_t first_step = 0; first_step < depth; first_step += block_depth) {
      const size_t steps = std::min(block_depth, depth - first_step);
      const bool accumulate = product.accumulate || first_step > 0;
      for (size_t column = 0; column < width; column += kTileColumns) {
        pack(b.from(first_column + column, first_step), width - column, steps, kTileColumns, b_panels + column * steps);
      }
      for (size_t row = 0; row < rows; row += kTileRows) {
        pack(a.from(row, first_step), rows - row, steps, kTileRows, a_panel);
        for (size_t column = 0; column < width; column += kTileColumns) {
          float* out = product.data + row * stride + first_column + column;
          if (rows - row >= kTileRows && width - column >= kTileColumns) {
            multiply_tile(a_panel, b_panels + column * steps, steps, out, stride, accumulate);
          } else {
            multiply_edge(a_panel, b_panels + column * steps, steps, out, stride, accumulate,
                          std::min(kTileRows, rows - row), std::min(kTileColumns, width - column));
          }
        }
      }
    }
  }
}

float dot(const float* x, const float* y, size_t depth) {
  std::array<Floats, 4> sums{};
  size_t step = 0;
  for (; step + sums.size() * simd::kLanes <= depth;) {
    for (Floats& sum : sums) {
      sum += load(x + step) * load(y + step);
      step += simd::kLanes;
    }
  }
  const Floats lanes = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  float total = (lanes[0] + lanes[1]) + (lanes[2] + lanes[3]);
#pragma GCC unroll 1
  for (; step < depth; ++step) total += x[step] * y[step];
  return total;
}

/// Each of `count` lines times one vector. Every element is used once, so packing would cost more than it saves.
void multiply_by_vector(Lines lines, size_t count, const float* vector, size_t depth, float* out, bool accumulate) {
  if (!accumulate) std::fill_n(out, count, 0.0F);
  if (lines.depth_stride == 1) {
    for (size_t line = 0; line < count; ++line) out[line] += dot(lines.from(line, 0).data, vector, depth);
    return;
  }
  for (size_t step = 0; step < depth; ++step) {
    const float* across = lines.from(0, step).data;
    const float weight = vector[step];
    for (size_t line = 0; line < count; ++line) out[line] += weight * across[line];
  }
}

}  // namespace

void float_matmul(const Factor<float>& a, const Factor<float>& b, const Product<float>& product) {
  const Lines rows = lines_of(a, !a.transposed);
  const Lines columns = lines_of(b, b.transposed);
  const auto depth = static_cast<size_t>(product.depth);
  if (product.rows == 1 && rows.depth_stride == 1) {
    multiply_by_vector(columns, static_cast<size_t>(product.columns), rows.data, depth, product.data,
                       product.accumulate);
  } else if (product.columns == 1 && columns.depth_stride == 1 && product.stride == 1) {
    multiply_by_vector(rows, static_cast<size_t>(product.rows), columns.data, depth, product.data, product.accumulate);
  } else {
    multiply_blocks(rows, columns, product);
  }
}

}  // namespace gradscope::kernels
