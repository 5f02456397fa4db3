#pragma once

#include "core/runtime/plan.h"
#include "core/runtime/prune.h"

namespace gradscope {

/// Turns the pruned nodes into steps, and decides which value of a variable each reader sees: that after the last
/// write that an edge orders it after, or else that from before the run. A fetched variable gives its value.
Plan lower(const Request& request, const Pruned& pruned, SessionState& state);

}  // namespace gradscope
