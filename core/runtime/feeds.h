#pragma once

#include "core/runtime/plan.h"
#include "core/runtime/session.h"

namespace gradscope {

/// Refuses a tensor that cannot be fed, or is fed twice.
void check_feedable(const Graph& graph, const Outputs& feeds);

/// Converts a feed's value to a tensor of the dtype that its output takes.
Tensor feed_tensor(const Feed& feed);

/// Checks a value against the tensor that it is fed to, and returns what the plan takes as its input. A value that is
/// fed to a variable is wrapped in a temporary variable, which lasts for this run.
Tensor prepare_feed(Output output, const Tensor& given, bool in_float64_mode = false);

/// Says for each input of the plan whether its only use is by a kernel that can take it as a Stream.
std::vector<bool> find_streamed_inputs(const Plan& plan);

}  // namespace gradscope
