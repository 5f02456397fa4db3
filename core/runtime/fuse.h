#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Joins elementwise steps of one size into one that runs them all over a cache-sized block before it moves on, so
/// that the values between them never reach memory. `specs` is by slot.
void fuse(Plan& plan, std::span<const Spec> specs);

}  // namespace gradscope
