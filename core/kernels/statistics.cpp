#include "core/kernels/statistics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "core/kernels/simd.h"

namespace gradscope::kernels {
namespace {

/// Computes the moments in several passes. It divides by the largest magnitude before squaring, to stay in range.
template <class T>
Moments scalar_moments(std::span<const T> numbers) {
  Moments moments{.least = std::numeric_limits<double>::infinity(), .most = -std::numeric_limits<double>::infinity()};
  for (const double x : numbers) {
    if (!std::isfinite(x)) continue;
    ++moments.finite;
    moments.zeros += x == 0 ? 1 : 0;
    moments.least = x < moments.least ? x : moments.least;
    moments.most = x > moments.most ? x : moments.most;
  }
  moments.non_finite = std::ssize(numbers) - moments.finite;
  if (moments.finite == 0) moments.least = moments.most = 0;
  moments.mean = moments.least;
  if (moments.least == moments.most) return moments;

  const double scale = std::max(-moments.least, moments.most);
  const auto count = static_cast<double>(moments.finite);
  double sum = 0;
  for (const double x : numbers) sum += std::isfinite(x) ? x / scale : 0;
  const double mean = sum / count;
  double squares = 0;
  for (const double x : numbers) squares += std::isfinite(x) ? ((x / scale) - mean) * ((x / scale) - mean) : 0;
  moments.mean = mean * scale;
  moments.deviation = std::sqrt(squares / count) * scale;
  return moments;
}

/// Sums of `(x − shift) · scale` and of its square, with the range and the zeros of `x`.
struct Sums {
  double sum = 0;
  double squares = 0;
  float least = std::numeric_limits<float>::infinity();
  float most = -std::numeric_limits<float>::infinity();
  int64_t zeros = 0;
};

Sums vector_sums(std::span<const float> numbers, float shift, float scale) {
  using namespace simd;
  // A block is short enough for its float32 sums to stay accurate.
  constexpr size_t kBlock = 2048;
  Sums sums;
  Floats least = splat(sums.least);
  Floats most = splat(sums.most);
  size_t i = 0;
  while (numbers.size() - i >= 2 * kLanes) {
    Floats sum{};
    Floats squares{};
    Ints zeros{};
    for (const size_t last = std::min(i + kBlock, numbers.size()) - (2 * kLanes); i <= last; i += 2 * kLanes) {
      const Floats a = load(&numbers[i]);
      const Floats b = load(&numbers[i + kLanes]);
      const Floats low = b < a ? b : a;
      const Floats high = a < b ? b : a;
      least = low < least ? low : least;
      most = most < high ? high : most;
      zeros -= (a == 0) + (b == 0);
      const Floats u = (a - shift) * scale;
      const Floats v = (b - shift) * scale;
      sum += u + v;
      squares += (u * u) + (v * v);
    }
    for (size_t lane = 0; lane < kLanes; ++lane) {
      sums.sum += sum[lane];
      sums.squares += squares[lane];
      sums.zeros += zeros[lane];
    }
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    sums.least = std::min(sums.least, least[lane]);
    sums.most = std::max(sums.most, most[lane]);
  }
  for (const float x : numbers.subspan(i)) {
    const double u = (static_cast<double>(x) - shift) * scale;
    sums = {sums.sum + u, sums.squares + (u * u), std::min(sums.least, x), std::max(sums.most, x),
            sums.zeros + (x == 0 ? 1 : 0)};
  }
  return sums;
}

/// Computes the moments with SIMD. A small sample suggests a shift and a scale that keep the float32 sums accurate.
/// Returns nothing if the sums are still inaccurate after a second attempt, or if an element is not finite.
std::optional<Moments> simd_moments(std::span<const float> numbers) {
  std::array<float, 31> sample{};
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = numbers[i * (((numbers.size() / sample.size()) - 1) | 1U)];
  Moments guess = scalar_moments<float>(sample);
  for (int attempt = 0; attempt < 2 && guess.non_finite == 0; ++attempt) {
    const auto shift = static_cast<float>(guess.mean);
    const double spread = guess.most - guess.least;
    const auto scale = static_cast<float>(spread > 0 ? std::clamp(1 / spread, 1e-37, 1e37) : 1);
    const Sums sums = vector_sums(numbers, shift, scale);
    const auto count = static_cast<double>(numbers.size());
    const double mean = sums.sum / count;
    const double variance = (sums.squares / count) - (mean * mean);
    const double range = (static_cast<double>(sums.most) - sums.least) * scale;
    guess = {.finite = std::ssize(numbers),
             .zeros = sums.zeros,
             .mean = shift + (mean / scale),
             .least = sums.least,
             .most = sums.most};
    if (std::isnan(sums.sum) || !std::isfinite(range)) break;
    if (range == 0) guess.mean = sums.least;
    if (range != 0 && (range < 1e-12 || !std::isfinite(variance) || variance < 1e-2 * mean * mean)) continue;
    guess.deviation = range == 0 ? 0 : std::sqrt(variance) / scale;
    return guess;
  }
  return std::nullopt;
}

template <class T>
int64_t mark_units(std::span<const T> numbers, T low, T high, size_t inner, std::span<uint8_t> marks) {
  std::vector<int32_t> counts(marks.size());
  for (size_t start = 0; start < numbers.size(); start += marks.size() * inner) {
    const T* block = &numbers[start];
    if (inner == 1) {
      for (size_t unit = 0; unit < counts.size(); ++unit)
        counts[unit] += int{block[unit] > low} & int{block[unit] < high};
      continue;
    }
    for (size_t unit = 0; unit < counts.size(); ++unit, block += inner) {
      int32_t count = 0;
      for (size_t i = 0; i < inner; ++i) count += int{block[i] > low} & int{block[i] < high};
      counts[unit] += count;
    }
  }
  int64_t total = 0;
  for (size_t unit = 0; unit < counts.size(); ++unit) {
    total += counts[unit];
    if (counts[unit] > 0) marks[unit] = 1;
  }
  return total;
}

}  // namespace

Moments moments_of(const Tensor& tensor) {
  constexpr int64_t kMinSimdElements = 128;
  if (tensor.dtype() == DType::float64) return scalar_moments(tensor.elements<double>());
  const auto quick = tensor.size() < kMinSimdElements ? std::nullopt : simd_moments(tensor.elements<float>());
  return quick ? *quick : scalar_moments(tensor.elements<float>());
}

int64_t mark_units_between(const Tensor& tensor, double low, double high, int64_t inner, std::span<uint8_t> marks) {
  int64_t count = 0;
  visit_float(tensor.dtype(), [&]<class T>() {
    count =
        mark_units(tensor.elements<T>(), static_cast<T>(low), static_cast<T>(high), static_cast<size_t>(inner), marks);
  });
  return count;
}

}  // namespace gradscope::kernels
