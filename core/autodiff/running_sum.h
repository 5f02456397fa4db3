#pragma once

#include "core/graph/backward.h"

namespace gradscope {

/// Accumulates the gradient of a tensor that is the same in every trip of a loop, such as a weight.
///
/// The total is a variable of the backward loop, and is passed on to the branches and loops inside that loop. If a trip
/// read only a few elements of the tensor, their gradients are added to the total in place. The cost of such a trip
/// therefore does not depend on the tensor's size.
struct RunningSum {
  Output total;
  /// This is the forward tensor whose gradient is summed.
  Output tensor;
  /// This scope lies outside the outermost backward loop, and takes the nodes that need to run only once.
  Scope outside;

  void add(const Scope& scope, Outputs gradients);
  /// Adds the gradient of a node that picks elements of the tensor. Returns false if the op's pick rule cannot say
  /// which elements those are.
  bool add_picked(const Backward& b);
};

}  // namespace gradscope
