#pragma once

#include "core/runtime/plan.h"
#include "core/runtime/prune.h"

// How reads and writes of variables are ordered. A run does the writes to a variable one after another, in the order
// that PrunedGraph gives. A reader sees the value after the last of those writes that an edge, or a chain of edges,
// orders it after; with no such edge it sees the value from before the run. Readers mostly run before any write that
// they are not to see. Where one cannot, the plan takes a snapshot of the variable just before that write, and the
// reader gets that. A body is planned the same way, with the value that its owner sees as the one from before its run.
namespace gradscope {

/// A variable that a body shares with the plan around it. The body's plan takes its handle as a further input.
struct SharedVariable {
  /// The inputs of the body's request that are this variable.
  std::vector<size_t> inputs;
  /// Its `variable_key`, if it is also declared inside the body.
  std::string key;
  /// The owner writes it, but is not to see an earlier write. A snapshot from before that write follows the handle.
  bool has_snapshot = false;
};

/// Turns the pruned nodes into steps, and gives each reader of a variable the value that it is to see. A fetched
/// variable gives its value.
Plan lower(const Request& request, const PrunedGraph& pruned, SessionState& state,
           const std::vector<SharedVariable>& shared = {});

}  // namespace gradscope
