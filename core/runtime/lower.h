#pragma once

#include "core/runtime/plan.h"
#include "core/runtime/prune.h"

// Lowering turns pruned nodes into a plan, and decides which value each read of a variable sees.
//
// The writes to a variable run one after another, in the order that PrunedGraph gives. A read sees the value just after
// the last write that it depends on, through any chain of data or control edges. A read that depends on no write sees
// the value from before the run. With `v` at 1, a run of these five nodes goes like this:
//
//     add_v = AssignAdd(v, 10)
//     add_u = AssignAdd(u, 10)
//     a = Read(v)                    gives 1
//     b = Read(v), after add_v       gives 11
//     c = Read(v), after add_u       gives 1
//
// PrunedGraph puts writes as late as it can, so `a` simply runs before `add_v`. But `c` waits for `add_u`, which runs
// after `add_v`. So the plan takes a snapshot of `v` just before `add_v`, and `c` reads the snapshot. To tell when a
// snapshot is needed, lowering keeps WriteCounts for each node.
//
// The body of a branch or loop is planned in the same way. Its "value from before the run" is the value that its owner
// sees or, in a loop, the value after the loop's own writes so far.
namespace gradscope {

/// A variable that a body shares with the plan around it. The body's plan takes its handle as a further input.
struct SharedVariable {
  /// The positions, in the inputs of the body's request, at which this variable is passed.
  std::vector<size_t> inputs;
  /// The variable's `variable_key` if it is also declared inside the body, and otherwise empty.
  std::string key;
  /// Whether the plan takes a snapshot as a further input, after the handle. It does if the owner writes the variable,
  /// but the reads in its body must not see an earlier write.
  bool has_snapshot = false;
};

/// Turns the pruned nodes into steps, and gives each reader of a variable the value that it is to see. A fetched
/// variable gives its value.
Plan lower(const Request& request, const PrunedGraph& pruned, SessionState& state,
           const std::vector<SharedVariable>& shared = {});

}  // namespace gradscope
