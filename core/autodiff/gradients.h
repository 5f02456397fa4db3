#pragma once

#include <string>
#include <vector>

#include "core/graph/scope.h"

namespace gradscope {

/// What to do about an x that no gradient reaches.
enum class Unconnected : uint8_t { error, zero };

struct GradientOptions {
  /// The new nodes go under this name. It gets a suffix if a node has that name or lies under it.
  std::string scope = "gradients";
  /// Each y is weighted by its seed, which has the y's dtype and shape. By default the seeds are ones.
  std::optional<std::vector<Input>> seeds;
  Unconnected unconnected = Unconnected::error;
};

/// Adds the nodes that compute the gradient of the weighted sum of `ys`, and returns one tensor per x.
/// A call that fails adds nothing.
Outputs add_gradients(Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options = {});

// The functions below serve transforms.h, which puts several backward passes under one scope.

/// Reserves a new scope for derivatives, in the innermost open body that a y, an x or a seed lies in.
Scope derivative_scope(Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options);
/// Adds the nodes of one backward pass under `root`. The pass is not recorded in the graph's gradient calls.
GradientCall backward_pass(const Scope& root, const Outputs& ys, const Outputs& xs, const GradientOptions& options);

}  // namespace gradscope
