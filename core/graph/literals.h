#pragma once

#include "core/graph/scope.h"

namespace gradscope {

/// The dtype that each of a call's inputs gets if it is a literal: that of a sibling operand or of the variable that
/// it is for; failing that, int32 for indices, axes and shapes, and float32 otherwise.
std::vector<DType> literal_dtypes(const OpDef& def, std::span<const Input> inputs, const Attrs& attrs);

}  // namespace gradscope
