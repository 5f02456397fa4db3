#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include "core/gradscope.h"

namespace gradscope::fuzz {

/// Turns a fuzzer's bytes into the parts of a graph. Numbers are small or absurd, so that a run is quick or refused.
class Choices {
 public:
  Choices(const uint8_t* data, size_t size) : bytes_(data, size) {}

  bool has_more() { return bytes_.remaining_bytes() > 0; }
  size_t below(size_t end) { return bytes_.ConsumeIntegralInRange<size_t>(0, end - 1); }
  /// False once the bytes have run out.
  bool one_in(size_t odds) { return below(odds) == odds - 1; }
  template <class Items>
  const auto& among(const Items& items) {
    return items[below(std::size(items))];
  }

  int64_t integer();
  DType dtype(DTypeSet allowed);
  Shape shape();
  /// A shape that `whole` has, with some of it forgotten.
  Shape blurred(const Shape& whole);
  Tensor tensor(DType dtype, const Shape& shape);
  /// Every attribute that the op needs, and some that it does not.
  Attrs attrs(const OpDef& def);

 private:
  Attr attr(const AttrDef& def);

  FuzzedDataProvider bytes_;
};

/// Does something that may be refused. Any other exception, like any fault, is a finding.
void attempt(const std::function<void()>& action);

/// Differentiates, runs with and without the passes, and diagnoses.
void exercise(Graph& graph, const Outputs& tensors, const std::vector<Feed>& feeds, Choices& choose);

}  // namespace gradscope::fuzz
