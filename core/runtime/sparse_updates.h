#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Where rows are scattered into zeros only to be applied to a variable, applies the rows alone. The indices are still
/// checked where the scatter stood, so a bad one gives the same error before the same writes.
void make_updates_sparse(Plan& plan);

}  // namespace gradscope
