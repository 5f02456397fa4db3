#pragma once

#include "core/graph/graph.h"
#include "core/graph/shape_context.h"

namespace gradscope {

/// The built-in ops, and three whose signatures cover what the graph has to bind.
inline const Registry& sample_ops() {
  static const Registry kOps = [] {
    Registry ops = builtin_ops();
    ops.define("Pair", "Two numbers that broadcast.")
        .signature("x: T, y: T", "z: T")
        .types(kNumbers)
        .attr("gain", 1.0)
        .choice("mode", "fast|exact", "fast")
        .shape(broadcast_shape);
    ops.define("Join", "A list in.").signature("values: N*T", "joined: T").shape(merged_shape);
    ops.define("Pick", "An index in, a list out.").signature("value: T, axis: Tidx", "parts: count*T");
    return ops;
  }();
  return kOps;
}

}  // namespace gradscope
