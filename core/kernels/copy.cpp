#include "core/kernels/copy.h"

#include <array>
#include <cstring>
#include <numeric>

#include "core/base/limits.h"
#include "core/kernels/matrix_view.h"

namespace gradscope::kernels {
namespace {

/// One loop of a copy: how many steps it takes, and how far each moves in the two tensors.
struct Axis {
  ptrdiff_t count = 1;
  ptrdiff_t from = 1;
  ptrdiff_t to = 1;
};

/// Every loop takes two steps or more, so no tensor within the size limit needs this many loops.
constexpr size_t kMaxLoopDepth = 32;
static_assert(limits::kTensorBytes < int64_t{1} << kMaxLoopDepth);

/// The loops of a copy, innermost first.
struct LoopNest {
  std::array<Axis, kMaxLoopDepth> axes;
  size_t depth = 0;
};

/// Drops axes of size 1, and joins neighbours that step through both tensors as one axis would.
LoopNest collapse(const Dims& box, const Layout& source, const Layout& target) {
  LoopNest nest;
  for (size_t i = box.size(); i-- > 0;) {
    if (box[i] == 1) continue;
    const Axis next{static_cast<ptrdiff_t>(box[i]), static_cast<ptrdiff_t>(source.strides[i]),
                    static_cast<ptrdiff_t>(target.strides[i])};
    Axis* inner = nest.depth > 0 ? &nest.axes[nest.depth - 1] : nullptr;
    if (inner && next.from == int64_t{inner->from} * inner->count && next.to == int64_t{inner->to} * inner->count) {
      inner->count *= next.count;
    } else {
      nest.axes[nest.depth++] = next;
    }
  }
  return nest;
}

/// Copies numbers as unsigned words of the same size. It uses memcpy, since a plain read would break the aliasing
/// rules.
template <class Word>
void copy_line(const Word* from, Word* to, Axis line) {
  if (line.to == 1 && line.from == 1) {
    std::memcpy(to, from, static_cast<size_t>(line.count) * sizeof(Word));
  } else if (line.to == 1 && line.from == 0) {
    Word repeated;
    std::memcpy(&repeated, from, sizeof(Word));
    for (ptrdiff_t i = 0; i < line.count; ++i) std::memcpy(to + i, &repeated, sizeof(Word));
  } else {
    for (ptrdiff_t i = 0; i < line.count; ++i) std::memcpy(to + i * line.to, from + i * line.from, sizeof(Word));
  }
}

void copy_line(const std::string* from, std::string* to, Axis line) {
  for (ptrdiff_t i = 0; i < line.count; ++i) to[i * line.to] = from[i * line.from];
}

template <class T>
void copy_plane(const void* from, void* to, Axis rows, Axis columns) {
  // Where each column is on a cache line of its own, as in a transpose, a narrow band keeps those lines in the cache.
  constexpr ptrdiff_t kBand = 32;
  const ptrdiff_t band = std::max(columns.from, columns.to) > 1 && rows.count > 1 ? kBand : columns.count;
  for (ptrdiff_t first = 0; first < columns.count; first += band) {
    const Axis line{std::min(band, columns.count - first), columns.from, columns.to};
    for (ptrdiff_t row = 0; row < rows.count; ++row) {
      copy_line(static_cast<const T*>(from) + (row * rows.from + first * line.from),
                static_cast<T*>(to) + (row * rows.to + first * line.to), line);
    }
  }
}

/// Detects a transpose. Returns the axis along which the source is contiguous, provided that the target is contiguous
/// up to that axis and at most four axes lie inside it. Returns 0 for any other copy.
size_t transposed_axis(const LoopNest& nest) {
  ptrdiff_t inner_size = 1;
  for (size_t i = 0; i < std::min<size_t>(nest.depth, 5) && nest.axes[i].to == inner_size; ++i) {
    if (nest.axes[i].from == 1) return nest.axes[i].count >= 4 ? i : 0;
    inner_size *= nest.axes[i].count;
  }
  return 0;
}

/// Copies the axes up to `axis` in tiles, which read and write whole cache lines.
void transpose_floats(const void* from, void* to, const LoopNest& nest, size_t axis) {
  const auto inner = [&](size_t i) {
    return i < axis ? FlatAxis::Axis{nest.axes[i].count, nest.axes[i].from} : FlatAxis::Axis();
  };
  const FlatAxis columns{inner(3), inner(2), inner(1), inner(0)};
  const auto rows = static_cast<size_t>(nest.axes[axis].count);
  std::array<int32_t, 128> row_offsets{};
  std::iota(row_offsets.begin(), row_offsets.end(), 0);
  std::array<int32_t, 32> column_offsets{};
  for (size_t column = 0; column < columns.size(); column += column_offsets.size()) {
    const Offsets offsets =
        columns.offsets(column, std::min(column_offsets.size(), columns.size() - column), column_offsets.data());
    for (size_t row = 0; row < rows; row += row_offsets.size()) {
      pack_block(static_cast<const float*>(from) + row,
                 Offsets(row_offsets).first(std::min(row_offsets.size(), rows - row)), offsets,
                 static_cast<float*>(to) + (row * columns.size()) + column, columns.size());
    }
  }
}

/// Returns the function that copies a plane of this dtype. Dtypes of the same size share one function.
auto plane_copier(DType dtype) {
  if (dtype == DType::string) return copy_plane<std::string>;
  if (size_of(dtype) == 1) return copy_plane<uint8_t>;
  if (size_of(dtype) == 2) return copy_plane<uint16_t>;
  return size_of(dtype) == 4 ? copy_plane<uint32_t> : copy_plane<uint64_t>;
}

}  // namespace

Layout row_major(const Shape& shape, const Dims& corner) {
  const Dims& dims = shape.dims();
  Layout layout{Dims(dims.size())};
  // The other sizes of an empty tensor may be so large that an offset would overflow.
  int64_t stride = shape.size() == 0 ? 0 : 1;
  for (size_t i = dims.size(); i-- > 0;) {
    layout.strides[i] = stride;
    if (!corner.empty()) layout.offset += corner[i] * stride;
    stride *= dims[i];
  }
  return layout;
}

void copy_box(const Dims& box, const Tensor& from, const Layout& source, Tensor& to, const Layout& target) {
  if (std::ranges::find(box, 0) != box.end()) return;
  const LoopNest nest = collapse(box, source, target);
  const auto& [axes, depth] = nest;
  const size_t transposed = from.dtype() == DType::float32 ? transposed_axis(nest) : 0;
  const auto copy = plane_copier(from.dtype());
  const auto width = static_cast<ptrdiff_t>(size_of(from.dtype()));

  // The innermost axes are copied in one call, and `position` steps through the outer ones.
  std::array<ptrdiff_t, kMaxLoopDepth> position{};
  const std::byte* reading = from.data<std::byte>() + source.offset * width;
  std::byte* writing = to.mutable_data<std::byte>() + target.offset * width;
  while (true) {
    if (transposed > 0) {
      transpose_floats(reading, writing, nest, transposed);
    } else {
      copy(reading, writing, axes[1], axes[0]);
    }
    size_t level = std::max<size_t>(transposed, 1) + 1;
    for (; level < depth && position[level] == axes[level].count - 1; ++level) {
      reading -= position[level] * axes[level].from * width;
      writing -= position[level] * axes[level].to * width;
      position[level] = 0;
    }
    if (level >= depth) return;
    ++position[level];
    reading += axes[level].from * width;
    writing += axes[level].to * width;
  }
}

void copy_from(const Tensor& from, const Layout& source, Tensor& to) {
  copy_box(to.shape().dims(), from, source, to, row_major(to.shape()));
}

void copy_into(const Tensor& from, Tensor& to, const Layout& target) {
  copy_box(from.shape().dims(), from, row_major(from.shape()), to, target);
}

void copy_broadcast(const Tensor& from, Tensor& to) {
  Layout source = row_major(from.shape());
  for (size_t i = 0; i < source.strides.size(); ++i) {
    if (from.shape().dims()[i] == 1) source.strides[i] = 0;
  }
  source.strides.insert(source.strides.begin(), static_cast<size_t>(to.rank() - from.rank()), 0);
  copy_from(from, source, to);
}

}  // namespace gradscope::kernels
