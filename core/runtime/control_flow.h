#pragma once

#include "core/runtime/lower.h"

namespace gradscope {

/// Makes the action of a branch or loop. It takes the owner's inputs and then the shared variables, and gives the
/// owner's outputs and then a list for each saved tensor. Each body has a plan of its own, made when it first runs.
std::shared_ptr<Action> control_flow_action(const Node& owner, const PrunedGraph& around,
                                            const std::vector<SharedVariable>& shared);

}  // namespace gradscope
