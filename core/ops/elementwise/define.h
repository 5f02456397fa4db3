#pragma once

// What every file that defines elementwise ops needs.
#include "core/ops/define.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/elementwise/formula.h"

namespace gradscope::ops {

/// `y = f(x)`.
OpDefiner unary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types);
/// `z = f(x, y)`, with broadcasting. Its gradient rules give the shape of `z`, and the builder sums them back.
OpDefiner binary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types);

}  // namespace gradscope::ops
