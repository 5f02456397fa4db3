#pragma once

#include "core/runtime/plan.h"
#include "core/runtime/prune.h"

namespace gradscope {

/// The action of a call, branch or loop. Each body is a routine of its own, planned when it first runs.
std::shared_ptr<Action> nested_action(const Node& owner, const Pruned& around);

}  // namespace gradscope
