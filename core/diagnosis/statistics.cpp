#include "core/diagnosis/statistics.h"

#include <algorithm>
#include <cmath>

#include "core/kernels/promotion.h"
#include "core/kernels/statistics.h"

namespace gradscope {
namespace {

/// Returns the histogram bin of `x`. The numbers are halved first, so that the width of the range cannot overflow.
size_t bin_of(double x, const Statistics& range) {
  if (range.least == range.most) return 0;
  const double share = ((x / 2) - (range.least / 2)) / ((range.most / 2) - (range.least / 2));
  return share > 0 ? std::min(static_cast<size_t>(std::min(share, 1.0) * kHistogramBins), kHistogramBins - 1) : 0;
}

/// Fills the histogram from a sample. Steps of the golden ratio spread the sample evenly, and line up with no axis.
template <class T>
void fill_histogram(std::span<const T> numbers, Statistics& statistics) {
  constexpr size_t kSampleSize = 512;
  constexpr uint32_t kGoldenStep = 0x9E3779B9;
  float taken = 0;
  for (uint32_t i = 0; i < std::min(numbers.size(), kSampleSize); ++i) {
    const uint32_t turn = i * kGoldenStep;
    const double x =
        numbers[numbers.size() <= kSampleSize ? i : static_cast<size_t>((uint64_t{turn} * numbers.size()) >> 32U)];
    if (!std::isfinite(x)) continue;
    ++statistics.histogram[bin_of(x, statistics)];
    ++taken;
  }
  for (float& bin : statistics.histogram) bin /= std::max(taken, 1.0F);
}

Tensor as_floats(const Tensor& tensor) {
  if (kFloats.contains(tensor.dtype())) return kernels::promoted(tensor);
  std::vector<double> numbers(static_cast<size_t>(tensor.size()));
  for (int64_t i = 0; i < tensor.size(); ++i) numbers[i] = tensor.number_at(i);
  return Tensor::of<double>(tensor.shape(), numbers);
}

double finite_count(const Statistics& statistics) { return statistics.count * (1 - statistics.non_finite_share); }

}  // namespace

Statistics statistics_of(const Tensor& tensor) {
  if (tensor.size() == 0) return {};
  const Tensor numbers = as_floats(tensor);
  const kernels::Moments moments = kernels::moments_of(numbers);
  const auto count = static_cast<double>(tensor.size());
  Statistics statistics{
      .count = count,
      .norm = std::hypot(moments.mean, moments.deviation) * std::sqrt(static_cast<double>(moments.finite)),
      .mean = moments.mean,
      .deviation = moments.deviation,
      .least = moments.least,
      .most = moments.most,
      .zero_share = static_cast<double>(moments.zeros) / count,
      .non_finite_share = static_cast<double>(moments.non_finite) / count};
  visit_float(numbers.dtype(), [&]<class T>() {
    fill_histogram(numbers.elements<T>(), statistics);
    if (statistics.is_finite()) return;
    const auto nans = std::ranges::count_if(numbers.elements<T>(), [](T x) { return std::isnan(x); });
    statistics.nan_share = static_cast<double>(nans) / count;
  });
  return statistics;
}

Statistics merged(const Statistics& a, const Statistics& b) {
  if (a.count == 0 || b.count == 0) return a.count == 0 ? b : a;
  Statistics both = finite_count(a) == 0 ? b : a;
  both.count = a.count + b.count;
  both.zero_share = ((a.zero_share * a.count) + (b.zero_share * b.count)) / both.count;
  both.non_finite_share = ((a.non_finite_share * a.count) + (b.non_finite_share * b.count)) / both.count;
  both.nan_share = ((a.nan_share * a.count) + (b.nan_share * b.count)) / both.count;
  if (finite_count(a) == 0 || finite_count(b) == 0) return both;

  const double share = finite_count(b) / (finite_count(a) + finite_count(b));
  both.norm = std::hypot(a.norm, b.norm);
  both.mean = (a.mean * (1 - share)) + (b.mean * share);
  both.deviation = std::hypot(std::hypot(a.deviation * std::sqrt(1 - share), b.deviation * std::sqrt(share)),
                              (a.mean - b.mean) * std::sqrt(share * (1 - share)));
  both.least = std::min(a.least, b.least);
  both.most = std::max(a.most, b.most);
  both.histogram = {};
  for (const Statistics* part : {&a, &b}) {
    for (size_t bin = 0; bin < kHistogramBins; ++bin) {
      const double centre = std::lerp(part->least, part->most, (static_cast<double>(bin) + 0.5) / kHistogramBins);
      both.histogram[bin_of(centre, both)] += part->histogram[bin] * static_cast<float>(part == &b ? share : 1 - share);
    }
  }
  return both;
}

}  // namespace gradscope
