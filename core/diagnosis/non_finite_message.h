#pragma once

#include "core/diagnosis/non_finite.h"

namespace gradscope {

/// Says what was found and from which inputs, and gives the usual remedy if there is one. `node` is the node that ran.
/// In TensorFlow 1's loops and branches, that is the replacement of `found.node`.
std::string describe_non_finite(const NonFinite& found, const Node& node);

}  // namespace gradscope
