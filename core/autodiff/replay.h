#pragma once

#include "core/graph/cloner.h"

// The gradient of a call, branch or loop leaves the forward node as it is, so the values inside it are computed again.
namespace gradscope {

/// Copies values from a body of `owner` into `scope`, and refuses a node whose copy could give another value:
/// one that draws random numbers, or reads a variable that `owner` writes.
Cloner replayer(const Scope& scope, const Node& owner, const Body& body);

/// Refuses gradients `dys` that come after a write to a variable that `owner` reads and does not come after:
/// a replay that waits for them would see the new value.
void check_replay_order(const Node& owner, const Outputs& dys);

/// A scope for a node's gradient rules, in which each VariableV2 among its inputs has the value that the node read,
/// whatever writes the gradients `dys` come after.
Scope reading_as(const Node& node, const Outputs& dys, const Scope& scope);

/// What a replay of `owner` must wait for, to see the variables as `owner` does.
Nodes writes_before(const Node& owner);

}  // namespace gradscope
