#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Finds each gradient that is made by scattering rows into zeros and is only used to update a variable, and updates
/// just those rows instead. The indices are still checked where the scatter stood, so a bad index gives the same error
/// before the same writes.
void make_updates_sparse(Plan& plan);

}  // namespace gradscope
