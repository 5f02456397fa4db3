#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Where an elementwise step takes a broadcast copy of a tensor, gives it the tensor itself.
void skip_broadcasts(Plan& plan);

/// Joins elementwise steps of one size into one that runs them all over a cache-sized block before it moves on, so
/// that the values between them never reach memory. `specs` is by slot.
void fuse(Plan& plan, std::span<const Spec> specs);

}  // namespace gradscope
