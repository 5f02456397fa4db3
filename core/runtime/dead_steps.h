#pragma once

#include "core/runtime/plan.h"

// Finding, and taking out, the steps that a plan can do without.
namespace gradscope {

/// Whether a step has no effect and, as its shapes are settled, cannot fail.
bool is_removable(const Step& step);

/// The loop of a harmless elementwise step over floats; null for any other step.
ElementwiseKernel elementwise_kernel_of(const Step& step);

/// By slot: how many inputs of steps, and results, it is.
std::vector<uint32_t> count_uses(const Plan& plan);

/// Where an elementwise step takes a broadcast copy of a tensor, gives it the tensor itself.
void skip_broadcasts(Plan& plan);

/// Drops the harmless steps whose results nothing needs.
void drop_dead_steps(Plan& plan);

}  // namespace gradscope
