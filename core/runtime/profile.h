#pragma once

#include "core/runtime/session.h"

namespace gradscope {

/// What the optimised plan did with a node.
enum class Fate : uint8_t {
  ran,
  /// The node ran in one pass with other elementwise nodes.
  fused,
  /// The node was computed once, when the plan was made.
  folded,
  /// The result of an equal node is used instead.
  merged,
  /// The node changes nothing, or nothing needs its result any more.
  dropped,
  /// The node's rows go straight into a variable, and its dense result is never made.
  sparse,
};

struct ProfileEntry {
  const Node* node;
  Fate fate = Fate::ran;
  /// The node that this one was merged with, the update that takes its rows, or the last node of its fused group.
  const Node* with = nullptr;
  /// The time per run. A fused group's time is counted at its last node. The time of a branch or loop leaves out the
  /// nodes in its bodies.
  double seconds = 0;
};

/// Repeats a run for about `seconds`, without keeping its effects, and says what became of each node that it needs.
std::vector<ProfileEntry> profile(Session& session, const Outputs& fetches, const std::vector<Feed>& feeds = {},
                                  const Nodes& targets = {}, double seconds = 0.1);

}  // namespace gradscope
