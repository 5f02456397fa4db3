#pragma once

#include "core/export/frozen_variables.h"
#include "core/graph/model_info.h"
#include "core/import/onnx/records.h"

namespace gradscope::onnx_export {

/// ONNX Runtime has run this opset since version 1.14.
inline constexpr int64_t kOpset = 18;

/// Writes what `outputs` need in ONNX's standard ops. A placeholder that they need and `inputs` lacks becomes an input
/// under its own name. Variables become initialisers with these values. If any node cannot be written, the error names
/// them all.
onnx::GraphRecord export_model(const Graph& graph, const NamedOutputs& inputs, const NamedOutputs& outputs,
                               const VariableValues& values);

/// Returns whether nodes of this op can be exported, at least for some values of their attributes.
bool can_export(std::string_view op);

}  // namespace gradscope::onnx_export
