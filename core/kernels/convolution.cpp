#include "core/kernels/convolution.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "core/kernels/copy.h"
#include "core/kernels/matmul.h"
#include "core/kernels/reduce.h"

namespace gradscope::kernels {
namespace {

/// Patches are unfolded about this many elements at a time, so that they are still in the cache for the product.
constexpr int64_t kChunkElements = int64_t{1} << 17;

/// Zeroes the wanted part, and tells whether there is anything to add to it.
bool start_sum(Convolution& parts, Part wanted) {
  fill_zeros(parts[wanted]);
  return parts.input.size() > 0 && parts.filter.size() > 0 && parts.output.size() > 0;
}

/// Whether every pixel is its own patch.
bool is_pointwise(const Window& window) {
  return std::ranges::all_of(
      window, [](const WindowAxis& axis) { return axis.taps == 1 && axis.stride == 1 && axis.input == axis.output; });
}

/// Moves one group of channels between images and a matrix that has a row for each window, a chunk at a time.
class Patches {
 public:
  Patches(const Convolution& parts, int64_t patch_size)
      : walk_(parts.window),
        channels_(static_cast<size_t>(parts.input.dim(-1))),
        group_channels_(static_cast<size_t>(parts.filter.dim(-2))),
        patch_size_(static_cast<size_t>(patch_size)),
        tap_step_(static_cast<size_t>(parts.window[2].dilation) * channels_),
        taps_touch_(parts.window[2].dilation == 1 && channels_ == group_channels_) {}

  template <class T>
  void unfold(const T* images, T* matrix, int64_t rows) {
    std::fill_n(matrix, static_cast<size_t>(rows) * patch_size_, T{0});
    pair_up(rows, [&](size_t in_images, size_t in_matrix, size_t count) {
      // Stretches are too short to pay for a call of memmove.
      for (size_t i = 0; i < count; ++i) matrix[in_matrix + i] = images[in_images + i];
    });
  }

  /// Where windows overlap, their patches add up.
  template <class T>
  void fold(const T* matrix, T* images, int64_t rows) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, uint32_t, T>;
    pair_up(rows, [&](size_t in_images, size_t in_matrix, size_t count) {
      T* sums = images + in_images;
      for (size_t i = 0; i < count; ++i) {
        sums[i] = static_cast<T>(static_cast<Wrapping>(sums[i]) + static_cast<Wrapping>(matrix[in_matrix + i]));
      }
    });
  }

 private:
  /// Calls `move` for each stretch of the next `rows` patches that is contiguous in the images too.
  template <class Move>
  void pair_up(int64_t rows, Move move) {
    for (size_t row = 0; std::cmp_less(row, rows); ++row) {
      for (const TapRun& run : walk_.next()) {
        const size_t stretches = taps_touch_ ? 1 : run.length;
        const size_t count = (taps_touch_ ? run.length : 1) * group_channels_;
        for (size_t i = 0; i < stretches; ++i) {
          move((run.pixel * channels_) + (i * tap_step_), (row * patch_size_) + ((run.tap + i) * group_channels_),
               count);
        }
      }
    }
  }

  WindowWalk walk_;
  size_t channels_;
  size_t group_channels_;
  size_t patch_size_;
  size_t tap_step_;
  bool taps_touch_;
};

/// With the patches as a matrix, `output = patches · filter`, and the gradients are those of that product.
template <class T>
void convolve_group(Convolution& parts, Part wanted, int64_t group, int64_t groups) {
  const int64_t channels = parts.input.dim(-1);
  const int64_t filters = parts.filter.dim(-1);
  const int64_t group_filters = filters / groups;
  const int64_t patch_size = parts.filter.size() / filters;
  const int64_t pixels = parts.output.size() / filters;
  T* const images = parts.input.mutable_data<T>() + (group * parts.filter.dim(-2));
  T* const filter = parts.filter.mutable_data<T>() + (group * group_filters);

  const bool unfolds = !is_pointwise(parts.window);
  const int64_t chunk = unfolds ? std::clamp<int64_t>(kChunkElements / patch_size, 1, pixels) : pixels;
  Tensor scratch = unfolds ? Tensor(dtype_of<T>, {chunk, patch_size}) : Tensor();
  T* const matrix = unfolds ? scratch.mutable_data<T>() : images;
  const int64_t stride = unfolds ? patch_size : channels;

  Patches patches(parts, patch_size);
  for (int64_t first = 0; first < pixels; first += chunk) {
    const int64_t rows = std::min(chunk, pixels - first);
    T* const output = parts.output.mutable_data<T>() + (first * filters) + (group * group_filters);
    if (unfolds && wanted != Part::input) patches.unfold(images, matrix, rows);
    switch (wanted) {
      case Part::output:
        matmul<T>({matrix, stride}, {filter, filters},
                  {output, filters, rows, group_filters, patch_size, /*accumulate=*/true});
        break;
      case Part::filter:
        matmul<T>({matrix, stride, /*transposed=*/true}, {output, filters},
                  {filter, filters, patch_size, group_filters, rows, /*accumulate=*/true});
        break;
      case Part::input:
        matmul<T>({output, filters}, {filter, filters, /*transposed=*/true},
                  {matrix, stride, rows, patch_size, group_filters});
        if (unfolds) patches.fold(matrix, images, rows);
        break;
    }
  }
}

/// Depthwise, with as many channels out as in.
template <class T>
void convolve_channels(Convolution& parts, Part wanted) {
  const auto channels = static_cast<size_t>(parts.output.dim(-1));
  T* const images = parts.input.mutable_data<T>();
  T* const filter = parts.filter.mutable_data<T>();
  T* output = parts.output.mutable_data<T>();
  WindowWalk walk(parts.window);
  for (const T* end = output + parts.output.size(); output != end; output += channels) {
    walk.visit_next([&](size_t tap, size_t pixel) {
      T* sums = output;
      T* a = images + (pixel * channels);
      T* b = filter + (tap * channels);
      if (wanted == Part::input) std::swap(sums, a);
      if (wanted == Part::filter) std::swap(sums, b);
      for (size_t i = 0; i < channels; ++i) sums[i] += a[i] * b[i];
    });
  }
}

}  // namespace

void convolve(Convolution parts, Part wanted) {
  if (!start_sum(parts, wanted)) return;
  const int64_t groups = parts.input.dim(-1) / parts.filter.dim(-2);
  visit_among<float, double, int32_t>(parts.input.dtype(), [&]<class T>() {
    for (int64_t group = 0; group < groups; ++group) convolve_group<T>(parts, wanted, group, groups);
  });
}

void convolve_depthwise(Convolution parts, Part wanted) {
  if (!start_sum(parts, wanted)) return;
  Tensor input = parts.input;
  // Repeating each channel once for each of its outputs lines all three parts up.
  const int64_t repeats = parts.filter.dim(-1);
  if (repeats > 1) {
    parts.input = Tensor::zeros(input.dtype(), {input.size(), repeats});
    if (wanted != Part::input) copy_broadcast(input.reshaped({input.size(), 1}), parts.input);
  }
  visit_float(input.dtype(), [&]<class T>() { convolve_channels<T>(parts, wanted); });
  if (repeats > 1 && wanted == Part::input) reduce(Reduction::sum, parts.input, AxisSet().set(1), input);
}

}  // namespace gradscope::kernels
