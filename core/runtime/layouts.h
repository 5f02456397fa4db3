#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Chooses the order in which each tensor's axes are stored, so that few transposes are left to run. Ops on images are
/// made to work with channels last, which their kernels need, between a transpose in and a transpose out. Then each
/// transpose is moved past the ops that can work in any order, until it meets its inverse or a kernel that takes
/// strides. For example, a channels-first Conv2D, Relu, Conv2D needs only one transpose at each end. Run
/// `drop_dead_steps` afterwards, to remove the transposes that are no longer used.
void choose_layouts(Plan& plan);

}  // namespace gradscope
