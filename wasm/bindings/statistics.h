#pragma once

#include "core/diagnosis/statistics.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {

/// Collects statistics as rows of one array, since a model has thousands of them. A record holds only its row's offset.
class StatisticsTable {
 public:
  val add(const std::optional<Statistics>& given) {
    if (!given) return val::null();
    const Statistics& s = *given;
    const auto start = static_cast<uint32_t>(numbers_.size());
    numbers_.insert(numbers_.end(), {s.count, s.norm, s.mean, s.deviation, s.least, s.most, s.zero_share,
                                     s.non_finite_share, s.nan_share});
    numbers_.insert(numbers_.end(), s.histogram.begin(), s.histogram.end());
    return val(start);
  }

  val to_js() const {
    const val rows = val(emscripten::typed_memory_view(numbers_.size(), numbers_.data())).call<val>("slice");
    return object_of({{"rows", rows}, {"bins", val(static_cast<uint32_t>(kHistogramBins))}});
  }

 private:
  std::vector<double> numbers_;
};

}  // namespace gradscope::wasm
