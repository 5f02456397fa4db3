#pragma once

#include "core/graph/bodies.h"

namespace gradscope {

/// What the attempts to build one outermost loop have found out about it and the loops inside it.
struct LoopAttempts {
  /// For each loop, by its path, what can still be assumed of its variables.
  std::unordered_map<std::string, std::vector<Spec>> specs;
  /// Whether the present attempt assumed too much of some loop.
  bool assumed_too_much = false;
};

using BuildLoop = std::function<Bodies(const std::vector<Spec>& variables)>;

/// Builds a loop's bodies, assuming at first that the variables keep the shapes in `initial`. If a trip can change a
/// variable's shape, the bodies are removed and built again with the changing sizes unknown. Only the outermost loop
/// starts again, once for all the loops in it, so the attempts of nested loops do not multiply.
Bodies build_loop_bodies(Graph& graph, const std::string& path, const std::vector<Spec>& initial,
                         const BuildLoop& build);

}  // namespace gradscope
