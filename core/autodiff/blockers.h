#pragma once

#include <unordered_map>

#include "core/autodiff/flow.h"

namespace gradscope {

/// Finds what blocks the gradient on its way from some ys to each tensor that they depend on.
class Blockers {
 public:
  explicit Blockers(const Outputs& ys);

  /// Returns the edge that blocks the gradient on its way to `x`. Returns null if the ys do not depend on `x`, or if a
  /// gradient reaches it.
  const Edge* blocker_of(Output x) const;
  /// Says why no gradient reaches `x`, and names the node to change: the blocker, or else `x` itself.
  Error explain(Output x) const;

 private:
  Outputs ys_;
  std::unordered_map<Output, std::optional<Edge>> blockers_;
};

/// Returns the reason that completes the sentence "It blocks the gradient: …".
std::string why_blocked(const Edge& edge);

}  // namespace gradscope
