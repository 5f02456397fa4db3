#include <algorithm>
#include <concepts>
#include <vector>

#include "core/kernels/convolution.h"
#include "core/kernels/copy.h"
#include "core/kernels/reduce.h"
#include "core/kernels/simd.h"
#include "core/kernels/thread_pool.h"

// A depthwise convolution filters each channel separately. Each pixel or tap of the wanted part is a sum of products of
// the other two parts, called `a` and `b` here. Along each axis, the terms of that sum are evenly spaced in memory.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::kLanes, simd::load, simd::store;

/// The sums of this many channels are kept in registers together.
constexpr size_t kChannelBlock = 4 * kLanes;
/// A multiplication here takes about as long as this many in a matrix product.
constexpr double kWorkPerTerm = 2;

/// Locates the terms of a sum along one axis, by their count and by their first offset and stride in `a` and in `b`.
struct Terms {
  size_t count = 0;
  ptrdiff_t a = 0;
  ptrdiff_t b = 0;
  ptrdiff_t a_step = 0;
  ptrdiff_t b_step = 0;
};

/// These return the parts that `a` and `b` stand for. Only `b` can be the filter.
constexpr Part part_a(Part wanted) { return wanted == Part::input ? Part::output : Part::input; }
constexpr Part part_b(Part wanted) { return wanted == Part::filter ? Part::output : Part::filter; }

/// The terms for each position of the wanted part along an axis. `strides` are those of the three parts along it.
std::vector<Terms> terms_along(const WindowAxis& axis, Part wanted, const std::array<int64_t, 3>& strides) {
  const auto of = [](const std::array<int64_t, 3>& values, Part part) { return values[static_cast<size_t>(part)]; };
  std::vector<Terms> all(static_cast<size_t>(of({axis.input, axis.taps, axis.output}, wanted)));
  for (int64_t output = 0; output < axis.output; ++output) {
    const Overlap overlap = overlap_at(axis, output);
    for (int64_t tap = overlap.first; tap < overlap.end; ++tap) {
      const std::array positions{overlap.origin + (tap * axis.dilation), tap, output};
      const auto offset = [&](Part part) { return static_cast<ptrdiff_t>(of(positions, part) * of(strides, part)); };
      Terms& terms = all[static_cast<size_t>(of(positions, wanted))];
      if (terms.count == 0) terms = {.a = offset(part_a(wanted)), .b = offset(part_b(wanted))};
      if (++terms.count != 2) continue;
      terms.a_step = offset(part_a(wanted)) - terms.a;
      terms.b_step = offset(part_b(wanted)) - terms.b;
    }
  }
  return all;
}

/// Calls `add(a, b)` with the factors of each term of a sum.
template <class T, class Add>
[[gnu::always_inline]] inline void for_each_term(const T* a, const T* b, const Terms& rows, const Terms& columns,
                                                 Add add) {
  if (columns.count == 0) return;
  ptrdiff_t row_a = rows.a + columns.a;
  ptrdiff_t row_b = rows.b + columns.b;
#pragma GCC unroll 1
  for (size_t row = rows.count; row > 0; --row, row_a += rows.a_step, row_b += rows.b_step) {
    const T* x = a + row_a;
    const T* y = b + row_b;
#pragma GCC unroll 1
    for (size_t column = columns.count;; x += columns.a_step, y += columns.b_step) {
      add(x, y);
      if (--column == 0) break;
    }
  }
}

/// Computes one row of the wanted part. Pixels lie `pixel_size` elements apart, and `channels` of each are computed.
template <class T>
[[gnu::noinline]] void sum_row(const T* a, const T* b, const Terms rows, std::span<const Terms> all_columns, T* result,
                               size_t channels, size_t pixel_size, bool accumulate) {
  for (const Terms columns : all_columns) {
    size_t channel = 0;
    if constexpr (std::same_as<T, float>) {
      for (; channel + kChannelBlock <= channels; channel += kChannelBlock) {
        std::array<Floats, kChannelBlock / kLanes> sums{};
        for_each_term(a + channel, b + channel, rows, columns, [&](const float* x, const float* y) {
          for (size_t i = 0; i < sums.size(); ++i) sums[i] += load(x + (i * kLanes)) * load(y + (i * kLanes));
        });
        float* to = result + channel;
        for (size_t i = 0; accumulate && i < sums.size(); ++i) sums[i] += load(to + (i * kLanes));
        for (size_t i = 0; i < sums.size(); ++i) store(to + (i * kLanes), sums[i]);
      }
      for (; channel + kLanes <= channels; channel += kLanes) {
        Floats sum{};
        for_each_term(a + channel, b + channel, rows, columns,
                      [&](const float* x, const float* y) { sum += load(x) * load(y); });
        store(result + channel, accumulate ? load(result + channel) + sum : sum);
      }
    }
    for (; channel < channels; ++channel) {
      T sum = 0;
      for_each_term(a + channel, b + channel, rows, columns, [&](const T* x, const T* y) { sum += *x * *y; });
      result[channel] = accumulate ? result[channel] + sum : sum;
    }
    result += pixel_size;
  }
}

/// A depthwise convolution with as many channels out as in.
template <class T>
class ChannelSums {
 public:
  ChannelSums(Convolution& parts, Part wanted, int64_t images, int64_t channels)
      : a_(parts[part_a(wanted)].template data<T>()),
        b_(parts[part_b(wanted)].template data<T>()),
        result_(parts[wanted].template mutable_data<T>()),
        images_(static_cast<size_t>(images)),
        channels_(static_cast<size_t>(channels)),
        a_image_(static_cast<size_t>(parts[part_a(wanted)].size() / images)),
        output_image_(static_cast<size_t>(parts.output.size() / images)) {
    const auto& [depth, height, width] = parts.window;
    rows_ = terms_along(height, wanted, {width.input * channels, width.taps * channels, width.output * channels});
    columns_ = terms_along(width, wanted, {channels, channels, channels});
    work_ = kWorkPerTerm * static_cast<double>(parts.output.size()) * static_cast<double>(height.taps * width.taps);
  }

  void fill_images() const {
    parallel_for({.items = images_ * rows_.size(), .work = work_}, [&](const Chunk& chunk) {
      for (size_t row = chunk.begin; row < chunk.end; ++row) {
        sum_row<T>(a_ + (row / rows_.size() * a_image_), b_, rows_[row % rows_.size()], columns_, result_row(row),
                   channels_, channels_, /*accumulate=*/false);
      }
    });
  }

  /// Adds the filter's gradient to the result. It reads the images a row at a time, so that a row stays in the cache
  /// for all the taps. The channels are divided among the threads.
  void add_to_filter() const {
    const size_t most_rows = std::ranges::max(rows_, {}, &Terms::count).count;
    parallel_for({.items = (channels_ + kChannelBlock - 1) / kChannelBlock, .work = work_}, [&](const Chunk& chunk) {
      const size_t first = chunk.begin * kChannelBlock;
      const size_t count = std::min(channels_, chunk.end * kChannelBlock) - first;
      for (size_t row = 0; row < images_ * most_rows; ++row) {
        const size_t image = row / most_rows;
        const auto index = static_cast<ptrdiff_t>(row % most_rows);
        for (size_t tap = 0; tap < rows_.size(); ++tap) {
          const Terms& all = rows_[tap];
          if (row % most_rows >= all.count) continue;
          sum_row<T>(a_ + (image * a_image_) + first, b_ + (image * output_image_) + first,
                     {.count = 1, .a = all.a + (index * all.a_step), .b = all.b + (index * all.b_step)}, columns_,
                     result_row(tap) + first, count, channels_, /*accumulate=*/true);
        }
      }
    });
  }

 private:
  T* result_row(size_t row) const { return result_ + (row * columns_.size() * channels_); }

  const T* a_;
  const T* b_;
  T* result_;
  size_t images_;
  size_t channels_;
  /// The elements in one image of `a`, and in one of the output.
  size_t a_image_;
  size_t output_image_;
  std::vector<Terms> rows_;
  std::vector<Terms> columns_;
  double work_;
};

}  // namespace

void convolve_depthwise(Convolution parts, Part wanted) {
  const bool is_empty = parts.input.size() == 0 || parts.filter.size() == 0 || parts.output.size() == 0;
  if (is_empty || wanted == Part::filter) fill_zeros(parts[wanted]);
  if (is_empty) return;
  Tensor input = parts.input;
  // Repeating each input channel once for each of its outputs gives all three parts the same number of channels.
  const int64_t repeats = parts.filter.dim(-1);
  if (repeats > 1) {
    parts.input = Tensor(input.dtype(), {input.size(), repeats});
    if (wanted != Part::input) copy_broadcast(input.reshaped({input.size(), 1}), parts.input);
  }
  visit_float(input.dtype(), [&]<class T>() {
    const ChannelSums<T> sums(parts, wanted, input.dim(0), parts.output.dim(-1));
    if (wanted == Part::filter) {
      sums.add_to_filter();
    } else {
      sums.fill_images();
    }
  });
  if (repeats > 1 && wanted == Part::input) reduce(Reduction::sum, parts.input, AxisSet().set(1), input);
}

}  // namespace gradscope::kernels
