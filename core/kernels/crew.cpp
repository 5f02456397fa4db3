#include "core/kernels/crew.h"

#include <algorithm>

#include "core/kernels/float_matmul.h"

namespace gradscope::kernels {
namespace {

/// A smaller share saves less than waking a thread and copying the factors to it cost.
constexpr int64_t kLeastMultiplications = int64_t{1} << 23;
constexpr int64_t kLeastRows = 64;

Crew*& current_crew() {
  static Crew* crew = nullptr;
  return crew;
}

}  // namespace

void set_crew(Crew* crew) { current_crew() = crew; }

void shared_matmul(const Factor<float>& a, const Factor<float>& b, const Product<float>& product) {
  Crew* crew = product.accumulate || product.stride != product.columns ? nullptr : current_crew();
  const int64_t shares = std::min({crew ? static_cast<int64_t>(crew->size()) + 1 : 1, product.rows / kLeastRows,
                                   product.rows * product.columns * product.depth / kLeastMultiplications});
  if (!crew || shares < 2) {
    float_matmul(a, b, product);
    return;
  }

  const auto share = [&](size_t index) {
    const int64_t first = product.rows * static_cast<int64_t>(index) / shares;
    std::pair part(a, product);
    part.first.data += a.transposed ? first : first * a.stride;
    part.second.data += first * product.stride;
    part.second.rows = (product.rows * static_cast<int64_t>(index + 1) / shares) - first;
    return part;
  };
  const auto members = static_cast<size_t>(shares - 1);
  for (size_t member = 0; member < members; ++member) crew->start(member, share(member).first, b, share(member).second);
  float_matmul(share(members).first, b, share(members).second);
  for (size_t member = 0; member < members; ++member) {
    const auto [rows, result] = share(member);
    if (!crew->finish(member, result)) float_matmul(rows, b, result);
  }
}

}  // namespace gradscope::kernels
