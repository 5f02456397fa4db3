#pragma once

#include "core/runtime/plan.h"

// These functions find and remove the steps that a plan can do without.
namespace gradscope {

/// Whether a step has no effect and cannot fail, so that a pass may drop or move it. Its shapes must be static.
bool is_removable(const Step& step);

/// Returns the kernel of a removable elementwise step over floats, or null for any other step.
ElementwiseKernel elementwise_kernel_of(const Step& step);

/// Counts, for each slot, how often it is an input of a step or a result of the plan.
std::vector<uint32_t> count_uses(const Plan& plan);

/// Where an elementwise step takes a broadcast copy of a tensor, gives it the tensor itself, since the step broadcasts.
void skip_broadcasts(Plan& plan);

/// Drops the removable steps whose results nothing needs.
void drop_dead_steps(Plan& plan);

}  // namespace gradscope
