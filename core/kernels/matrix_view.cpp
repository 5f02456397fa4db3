#include "core/kernels/matrix_view.h"

#include <algorithm>

#include "core/kernels/microkernel.h"
#include "core/kernels/simd.h"

namespace gradscope::kernels {
namespace {

using simd::Floats, simd::kLanes, simd::load, simd::store;

/// Returns whether the four offsets starting at `first` are consecutive, so that one SIMD load can read them.
bool is_vector_at(Offsets offsets, size_t first) {
  if (first + kLanes > offsets.size()) return false;
  const int32_t* at = &offsets[first];
  return at[3] == at[0] + 3 && at[1] == at[0] + 1 && at[2] == at[0] + 2;
}

[[gnu::noinline]] bool is_contiguous(Offsets offsets) {
  return std::ranges::adjacent_find(offsets, [](int32_t a, int32_t b) { return b != a + 1; }) == offsets.end();
}

/// Writes the transpose of the 4 × 4 matrix that has these rows.
void store_transposed(const std::array<Floats, kLanes>& rows, float* to, size_t stride) {
  const auto [a, b, c, d] = rows;
  const Floats ab_low = __builtin_shufflevector(a, b, 0, 4, 1, 5);
  const Floats ab_high = __builtin_shufflevector(a, b, 2, 6, 3, 7);
  const Floats cd_low = __builtin_shufflevector(c, d, 0, 4, 1, 5);
  const Floats cd_high = __builtin_shufflevector(c, d, 2, 6, 3, 7);
  store(to, __builtin_shufflevector(ab_low, cd_low, 0, 1, 4, 5));
  store(to + stride, __builtin_shufflevector(ab_low, cd_low, 2, 3, 6, 7));
  store(to + (2 * stride), __builtin_shufflevector(ab_high, cd_high, 0, 1, 4, 5));
  store(to + (3 * stride), __builtin_shufflevector(ab_high, cd_high, 2, 3, 6, 7));
}

/// Packs four columns that are not adjacent in memory. Wherever four rows are adjacent, they are read as SIMD vectors
/// and transposed. The first `whole_rows` rows are already known to come in such groups.
void gather_columns(const float* from, Offsets rows, size_t whole_rows, const int32_t* columns, float* to,
                    size_t stride) {
  const float* a = from + columns[0];
  const float* b = from + columns[1];
  const float* c = from + columns[2];
  const float* d = from + columns[3];
#pragma GCC unroll 1
  for (size_t row = 0; row < rows.size();) {
    const int32_t at = rows[row];
    if (row < whole_rows || is_vector_at(rows, row)) {
      store_transposed({load(a + at), load(b + at), load(c + at), load(d + at)}, to + (row * stride), stride);
      row += kLanes;
    } else {
      store(to + (row++ * stride), Floats{a[at], b[at], c[at], d[at]});
    }
  }
}

/// Returns how many of the leading offsets come in groups of four consecutive ones.
size_t count_in_vectors(Offsets offsets) {
  size_t count = 0;
  while (is_vector_at(offsets, count)) count += kLanes;
  return count;
}

[[gnu::noinline]] void pack_columns(const float* from, Offsets rows, size_t whole_rows, Offsets columns, float* to,
                                    size_t stride) {
  for (size_t column = 0; column < columns.size();) {
    // The vectors that follow one another in a row are copied together, so that each cache line is read once.
    size_t width = 0;
    while (is_vector_at(columns, column + width) &&
           columns[column + width] - columns[column] == static_cast<int>(width))
      width += kLanes;
    float* target = to + column;
    if (width > 0) {
      for (size_t row = 0; row < rows.size(); ++row) {
        const float* source = from + rows[row] + columns[column];
#pragma GCC unroll 1
        for (size_t i = 0; i < width; i += kLanes) store(target + (row * stride) + i, load(source + i));
      }
    } else if (column + kLanes <= columns.size() && !is_vector_at(columns, column + 1)) {
      width = kLanes;
      gather_columns(from, rows, whole_rows, &columns[column], target, stride);
    } else {
      width = 1;
      const float* source = from + columns[column];
#pragma GCC unroll 1
      for (size_t row = 0; row < rows.size(); ++row) target[row * stride] = source[rows[row]];
    }
    column += width;
  }
}

}  // namespace

FlatAxis::FlatAxis(std::initializer_list<Axis> axes) {
  for (size_t i = axes.size(); i-- > 0;) {
    const Axis& axis = axes.begin()[i];
    size_ *= static_cast<size_t>(axis.size);
    if (axis.size == 1) continue;
    if (rank_ > 0 && axis.stride == axes_[rank_ - 1].stride * axes_[rank_ - 1].size) {
      axes_[rank_ - 1].size *= axis.size;
    } else {
      axes_[rank_++] = axis;
    }
  }
}

Offsets FlatAxis::offsets(size_t first, size_t count, int32_t* buffer) const {
  const auto inner_size = static_cast<size_t>(axes_[0].size);
  const auto inner_stride = static_cast<int32_t>(axes_[0].stride);
  for (size_t done = 0; done < count;) {
    size_t rest = first + done;
    const size_t run = std::min(count - done, inner_size - (rest % inner_size));
    int32_t start = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < rank_; ++i) {
      start += static_cast<int32_t>(rest % static_cast<size_t>(axes_[i].size)) * static_cast<int32_t>(axes_[i].stride);
      rest /= static_cast<size_t>(axes_[i].size);
    }
    for (size_t i = 0; i < run; ++i) buffer[done++] = start + (static_cast<int32_t>(i) * inner_stride);
  }
  return {buffer, count};
}

void pack_block(const float* from, Offsets rows, Offsets columns, float* to, size_t stride) {
  pack_columns(from, rows, count_in_vectors(rows), columns, to, stride);
}

void pack_panels(const float* from, Offsets rows, Offsets columns, float* to) {
  const size_t panel_size = rows.size() * kPanelWidth;
  size_t panels = 0;
  if (is_contiguous(columns)) {
    panels = columns.size() / kPanelWidth;
    for (size_t row = 0; row < rows.size(); ++row) {
      const float* source = from + rows[row] + columns[0];
      float* target = to + (row * kPanelWidth);
#pragma GCC unroll 1
      for (size_t panel = 0; panel < panels; ++panel) {
        for (size_t i = 0; i < kPanelWidth; i += kLanes)
          store(target + (panel * panel_size) + i, load(source + (panel * kPanelWidth) + i));
      }
    }
  }
  const size_t whole_rows = count_in_vectors(rows);
  for (; panels * kPanelWidth < columns.size(); ++panels) {
    const size_t width = std::min(kPanelWidth, columns.size() - (panels * kPanelWidth));
    float* panel = to + (panels * panel_size);
    if (width < kPanelWidth) std::fill_n(panel, panel_size, 0.0F);
    pack_columns(from, rows, whole_rows, columns.subspan(panels * kPanelWidth, width), panel, kPanelWidth);
  }
}

void unpack_block(const float* from, size_t stride, float* to, Offsets rows, Offsets columns, bool accumulate) {
  for (size_t column = 0; column < columns.size();) {
    const bool is_vector = is_vector_at(columns, column);
    float* start = to + columns[column];
#pragma GCC unroll 1
    for (size_t row = 0; row < rows.size(); ++row) {
      const float* source = from + (row * stride) + column;
      float* target = start + rows[row];
      if (is_vector) {
        store(target, accumulate ? load(target) + load(source) : load(source));
      } else {
        *target = accumulate ? *target + *source : *source;
      }
    }
    column += is_vector ? kLanes : 1;
  }
}

}  // namespace gradscope::kernels
