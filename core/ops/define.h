#pragma once

// Every file that defines ops includes this header.
#include "core/graph/backward.h"
#include "core/graph/kernel_context.h"
#include "core/graph/shape_context.h"
#include "core/ops/families.h"

namespace gradscope::ops {

/// The gradient rule of an input that reaches the output unchanged.
inline Output pass_dy(const Backward& b) { return b.dy(); }

/// Applies the node's op to `source` in place of its first input. Ops that select elements pass this to
/// `picks_elements`.
inline Output pick_by_same_op(const Backward& b, Output source) {
  Outputs inputs = b.node().inputs;
  inputs[0] = source;
  Attrs attrs;
  for (const AttrDef& declared : b.node().def->attrs) {
    if (!declared.is_inferred) attrs.set(declared.name, *b.node().find_attr(declared.name));
  }
  return b.scope.add_op(b.node().op, std::vector<Input>(inputs.begin(), inputs.end()), attrs).output();
}

}  // namespace gradscope::ops
