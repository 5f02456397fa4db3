#include "core/kernels/pooling.h"

#include <algorithm>
#include <limits>

namespace gradscope::kernels {
namespace {

/// Calls `start(out, first, taps)` for each window, and then `visit(out, in)` for each pixel in it. `out` is the offset
/// of the pooled pixel, `first` that of the window's first pixel, and `in` that of the current pixel.
template <class Start, class Visit>
void for_each_window(const Window& window, const Tensor& pooled, Start start, Visit visit) {
  const auto channels = static_cast<size_t>(pooled.dim(-1));
  const auto size = static_cast<size_t>(pooled.size());
  WindowWalk walk(window);
  for (size_t out = 0; out < size; out += channels) {
    const std::span<const TapRun> runs = walk.next();
    start(out, runs[0].pixel * channels, runs.size() * runs[0].length);
    for (const TapRun& run : runs) {
      for (size_t i = 0; i < run.length; ++i) visit(out, (run.pixel + i) * channels);
    }
  }
}

/// Adds the mean of each window of `from` to `to`. With `is_backward`, it instead divides each pooled element of `from`
/// equally among that element's window in `to`.
template <class T>
void add_shares(const Window& window, const Tensor& pooled, const T* from, T* to, bool is_backward) {
  const auto channels = static_cast<size_t>(pooled.dim(-1));
  T share = 0;
  for_each_window(
      window, pooled, [&](size_t, size_t, size_t taps) { share = T{1} / static_cast<T>(taps); },
      [&](size_t out, size_t in) {
        const T* terms = from + (is_backward ? out : in);
        T* sums = to + (is_backward ? in : out);
        for (size_t i = 0; i < channels; ++i) sums[i] += terms[i] * share;
      });
}

}  // namespace

void max_pool(const Window& window, const Tensor& images, Tensor& pooled) {
  const auto channels = static_cast<size_t>(pooled.dim(-1));
  visit_number(images.dtype(), [&]<class T>() {
    const T* x = images.data<T>();
    T* best = pooled.mutable_data<T>();
    std::fill_n(best, pooled.size(), std::numeric_limits<T>::lowest());
    for_each_window(
        window, pooled, [](size_t, size_t, size_t) {},
        [=](size_t out, size_t in) {
          for (size_t i = 0; i < channels; ++i) best[out + i] = std::max(best[out + i], x[in + i]);
        });
  });
}

void locate_maxima(const Window& window, const Tensor& images, Tensor& positions) {
  const auto channels = static_cast<size_t>(positions.dim(-1));
  Tensor maxima(images.dtype(), {positions.dim(-1)});
  auto* where = positions.mutable_data<int32_t>();
  visit_number(images.dtype(), [&]<class T>() {
    const T* x = images.data<T>();
    T* best = maxima.mutable_data<T>();
    for_each_window(
        window, positions,
        [=](size_t out, size_t first, size_t) {
          std::copy_n(x + first, channels, best);
          for (size_t i = 0; i < channels; ++i) where[out + i] = static_cast<int32_t>(first + i);
        },
        [=](size_t out, size_t in) {
          // With a mask in place of a condition, the compiler vectorises this.
          for (size_t i = 0; i < channels; ++i) {
            const int32_t is_larger = -static_cast<int32_t>(x[in + i] > best[i]);
            where[out + i] = (is_larger & static_cast<int32_t>(in + i)) | (~is_larger & where[out + i]);
          }
          for (size_t i = 0; i < channels; ++i) best[i] = std::max(T{best[i]}, T{x[in + i]});
        });
  });
}

void average_pool(const Window& window, const Tensor& images, Tensor& pooled) {
  fill_zeros(pooled);
  visit_float(images.dtype(),
              [&]<class T>() { add_shares(window, pooled, images.data<T>(), pooled.mutable_data<T>(), false); });
}

void spread_averages(const Window& window, const Tensor& pooled, Tensor& images) {
  visit_float(images.dtype(),
              [&]<class T>() { add_shares(window, pooled, pooled.data<T>(), images.mutable_data<T>(), true); });
}

}  // namespace gradscope::kernels
