#pragma once

#include "core/runtime/session.h"

namespace gradscope {

struct CheckOptions {
  /// The largest error that passes. By default 1e-2 for float32 and 1e-6 for float64.
  std::optional<double> tolerance;
  /// A larger x is sampled at this many elements, evenly spread.
  int64_t most_elements = 256;
};

/// One element of one x, by the gradient rules and by central differences.
struct Comparison {
  Output x;
  Dims index;
  double analytic = 0;
  double numeric = 0;
  /// The difference that rounding cannot explain, relative to the larger of the two. Infinite if either is not finite.
  double error = 0;
};

struct GradientCheck {
  bool ok = true;
  double tolerance = 0;
  std::vector<Comparison> comparisons;
  /// The position of the largest error in `comparisons`, unless that is empty.
  size_t worst = 0;
  /// If not `ok`: the first node, going backward, whose own rule disagrees with central differences of its kernel.
  /// Null if each is right alone, and the fault lies in how they combine, as with 0 · ∞.
  const Node* culprit = nullptr;
  std::string message;
};

/// Compares the gradient of `ys` with central differences, at the given feeds and the session's variables. The elements
/// of a larger y are weighted unevenly, so that errors cannot cancel. The graph and the session are left as they were.
GradientCheck check_gradients(Graph& graph, Session& session, const Outputs& ys, const Outputs& xs,
                              const std::vector<Feed>& feeds = {}, const CheckOptions& options = {});

}  // namespace gradscope
