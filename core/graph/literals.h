#pragma once

#include "core/graph/scope.h"

namespace gradscope {

/// Returns the dtype that each input of an op gets if it is a literal. A literal takes the dtype of another operand of
/// the same type, or of the variable that the op works on. Failing that, indices, axes and shapes are int32, and other
/// numbers are float32.
std::vector<DType> literal_dtypes(const OpDef& def, std::span<const Input> inputs, const Attrs& attrs);

}  // namespace gradscope
