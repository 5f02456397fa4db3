#pragma once

#include "core/runtime/session.h"

namespace gradscope {

struct CheckOptions {
  /// This is the largest error that passes. The default is 1e-6 for float64 and 1e-2 for narrower floats.
  std::optional<double> tolerance;
  /// At most this many elements of each x are compared one by one, and the rest are checked along random directions.
  /// The default is 256, or fewer if a run is costly.
  std::optional<int64_t> most_elements;
};

enum class Verdict : uint8_t { agrees, cannot_tell, disagrees };

/// The derivative for one element of one x, as given by the gradient rules and by central differences.
struct Comparison {
  Output x;
  Dims index;
  double analytic = 0;
  double numeric = 0;
  /// This is the part of the difference that rounding cannot explain, relative to the larger of the two derivatives. It
  /// is infinite if either is not finite.
  double error = 0;
  Verdict verdict = Verdict::agrees;
};

struct GradientCheck {
  /// Whether the verdict is `agrees`.
  bool ok = true;
  Verdict verdict = Verdict::agrees;
  double tolerance = 0;
  std::vector<Comparison> comparisons;
  /// This is the position in `comparisons` of the largest error with the worst verdict, if there are any comparisons.
  size_t worst = 0;
  /// This is the innermost node at fault, or the node that prevents a verdict. It is null if there is none.
  const Node* culprit = nullptr;
  std::string message;
};

/// Compares the gradient of `ys` with central differences in float64, at the given feeds and the session's variables.
/// The graph and the session are left as they were.
///
/// The ys are reduced to one number, an `Objective`, with uneven weights so that errors cannot cancel.
/// `compare_gradient` then compares that number's gradient with its measured slopes. If they do not clearly agree,
/// `check_rules` checks each node alone to find the culprit.
GradientCheck check_gradients(Graph& graph, Session& session, const Outputs& ys, const Outputs& xs,
                              const std::vector<Feed>& feeds = {}, const CheckOptions& options = {});

}  // namespace gradscope
