#include "core/import/onnx/symbolic_size.h"

#include <algorithm>
#include <iterator>

namespace gradscope::onnx {

bool SymbolicSize::is_dynamic_size() const {
  return factor > 0 && !unknowns.empty() && std::ranges::all_of(unknowns, [](uint32_t each) { return each % 2 == 0; });
}

std::optional<SymbolicSize> sum_of(const SymbolicSize& a, const SymbolicSize& b) {
  if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
  SymbolicSize sum = a;
  if (a.unknowns != b.unknowns || __builtin_add_overflow(a.factor, b.factor, &sum.factor)) return std::nullopt;
  return sum.factor == 0 ? SymbolicSize{0} : sum;
}

std::optional<SymbolicSize> product_of(const SymbolicSizes& factors) {
  constexpr size_t kMaxUnknowns = 16;
  SymbolicSize product;
  for (const SymbolicSize& each : factors) {
    if (each.is(0)) return each;
    if (__builtin_mul_overflow(product.factor, each.factor, &product.factor)) return std::nullopt;
    for (const uint32_t unknown : each.unknowns) {
      product.unknowns.insert(std::ranges::upper_bound(product.unknowns, unknown), unknown);
    }
    if (product.unknowns.size() > kMaxUnknowns) return std::nullopt;
  }
  return product;
}

std::optional<SymbolicSize> exact_quotient(const SymbolicSize& a, const SymbolicSize& b) {
  if (b.factor <= 0 || a.factor % b.factor != 0 || !std::ranges::includes(a.unknowns, b.unknowns)) return std::nullopt;
  SymbolicSize quotient{a.factor / b.factor};
  std::ranges::set_difference(a.unknowns, b.unknowns, std::back_inserter(quotient.unknowns));
  return quotient;
}

std::optional<SymbolicSize> broadcast_size(const SymbolicSize& a, const SymbolicSize& b) {
  if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
  if (a == b || a.is_constant()) return a;
  return b.is_constant() ? std::optional(b) : std::nullopt;
}

}  // namespace gradscope::onnx
