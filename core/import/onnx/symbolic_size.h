#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace gradscope::onnx {

/// Represents an integer as a known factor times some unknowns, as in 12 · batch · length. A constant has no unknowns.
struct SymbolicSize {
  int64_t factor = 1;
  /// These ids are sorted. An even id stands for the size of some axis, and an odd id for an arbitrary integer.
  std::vector<uint32_t> unknowns;

  bool is_constant() const { return unknowns.empty(); }
  bool is(int64_t number) const { return is_constant() && factor == number; }
  /// Returns whether this is a positive multiple of unknown axis sizes, and so cannot be negative.
  bool is_dynamic_size() const;

  bool operator==(const SymbolicSize&) const = default;
};

using SymbolicSizes = std::vector<SymbolicSize>;

/// These functions return nothing if the result cannot be written as a SymbolicSize, or would overflow.
std::optional<SymbolicSize> sum_of(const SymbolicSize& a, const SymbolicSize& b);
std::optional<SymbolicSize> product_of(const SymbolicSizes& factors);
std::optional<SymbolicSize> exact_quotient(const SymbolicSize& a, const SymbolicSize& b);
std::optional<SymbolicSize> broadcast_size(const SymbolicSize& a, const SymbolicSize& b);

}  // namespace gradscope::onnx
