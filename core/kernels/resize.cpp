#include "core/kernels/resize.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace gradscope::kernels {
namespace {

/// The original rows or columns on either side of a resized one, which lies `fraction` of the way from `low` to `high`.
struct Neighbours {
  size_t low;
  size_t high;
  size_t nearest;
  float fraction;
};

/// Finds the neighbours of each resized position. It uses float32, as TensorFlow does, since rounding decides which
/// pixel is nearest.
[[gnu::noinline]] std::vector<Neighbours> neighbours_along(Alignment alignment, int64_t original, int64_t resized) {
  const int64_t inset = alignment == Alignment::corner_pixels && resized > 1 ? 1 : 0;
  const float scale = static_cast<float>(original - inset) / static_cast<float>(resized - inset);
  const float centre = alignment == Alignment::edges ? 0.5F : 0;
  const auto inside = [&](float place) {
    return static_cast<size_t>(std::clamp<int64_t>(static_cast<int64_t>(place), 0, original - 1));
  };
  std::vector<Neighbours> all(static_cast<size_t>(resized));
  for (size_t i = 0; i < all.size(); ++i) {
    const float from_edge = (static_cast<float>(i) + centre) * scale;
    const float place = from_edge - centre;
    all[i] = {.low = inside(place),
              .high = inside(std::ceil(place)),
              .nearest = inside(alignment == Alignment::corner_pixels ? std::round(place) : from_edge),
              .fraction = place - std::floor(place)};
  }
  return all;
}

/// Calls `visit(row, column)` for each resized pixel in order. `row` holds the index of each row's first pixel within
/// the whole batch, so adding a column to it gives a pixel's index.
template <class Visit>
void for_each_pixel(Alignment alignment, const Shape& original, const Shape& resized, Visit visit) {
  const std::vector<Neighbours> rows = neighbours_along(alignment, original[1], resized[1]);
  const std::vector<Neighbours> columns = neighbours_along(alignment, original[2], resized[2]);
  const auto batch = static_cast<size_t>(original[0]);
  const auto height = static_cast<size_t>(original[1]);
  const auto width = static_cast<size_t>(original[2]);
  for (size_t image = 0; image < batch; ++image) {
    const auto start_of = [&](size_t row) { return ((image * height) + row) * width; };
    for (const Neighbours& row : rows) {
      const Neighbours starts{start_of(row.low), start_of(row.high), start_of(row.nearest), row.fraction};
      for (const Neighbours& column : columns) visit(starts, column);
    }
  }
}

Tensor as_float32(const Tensor& numbers) {
  if (numbers.dtype() == DType::float32) return numbers;
  Tensor floats(DType::float32, numbers.shape());
  visit_among<double, int32_t, int64_t>(numbers.dtype(), [&]<class T>() {
    std::transform(numbers.data<T>(), numbers.data<T>() + numbers.size(), floats.mutable_data<float>(),
                   [](T number) { return static_cast<float>(number); });
  });
  return floats;
}

float blend(float from, float to, float fraction) { return from + ((to - from) * fraction); }

template <class T>
[[gnu::noinline]] void add_weighted(const float* terms, float weight, T* sums, size_t count) {
  for (size_t i = 0; i < count; ++i) sums[i] += static_cast<T>(terms[i] * weight);
}

}  // namespace

Tensor nearest_pixels(Alignment alignment, const Shape& original, const Shape& resized) {
  Tensor pixels(DType::int32, resized.slice(0, 3));
  auto* next = pixels.mutable_data<int32_t>();
  for_each_pixel(alignment, original, resized, [&](const Neighbours& row, const Neighbours& column) {
    *next++ = static_cast<int32_t>(row.nearest + column.nearest);
  });
  return pixels;
}

void resize_bilinear(Alignment alignment, const Tensor& original, Tensor& resized) {
  const Tensor floats = as_float32(original);
  // Blending would turn an infinity into NaN, even with a weight of zero.
  if (floats.shape() == resized.shape()) {
    copy_elements(floats, 0, resized, 0, floats.size());
    return;
  }
  const auto channels = static_cast<size_t>(original.dim(3));
  const auto* x = floats.data<float>();
  auto* out = resized.mutable_data<float>();
  for_each_pixel(alignment, original.shape(), resized.shape(), [&](const Neighbours row, const Neighbours column) {
    const auto along = [&](size_t start, size_t i) {
      return blend(x[((start + column.low) * channels) + i], x[((start + column.high) * channels) + i],
                   column.fraction);
    };
    for (size_t i = 0; i < channels; ++i) out[i] = blend(along(row.low, i), along(row.high, i), row.fraction);
    out += channels;
  });
}

void spread_bilinear(Alignment alignment, const Tensor& resized, Tensor& original) {
  const auto channels = static_cast<size_t>(original.dim(3));
  const auto* terms = resized.data<float>();
  visit_float(original.dtype(), [&]<class T>() {
    T* sums = original.mutable_data<T>();
    for_each_pixel(alignment, original.shape(), resized.shape(), [&](const Neighbours& row, const Neighbours& column) {
      const auto along = [&](size_t start, float weight) {
        add_weighted(terms, weight * (1 - column.fraction), sums + ((start + column.low) * channels), channels);
        add_weighted(terms, weight * column.fraction, sums + ((start + column.high) * channels), channels);
      };
      along(row.low, 1 - row.fraction);
      along(row.high, row.fraction);
      terms += channels;
    });
  });
}

}  // namespace gradscope::kernels
