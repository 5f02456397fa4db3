#pragma once

#include "core/graph/graph.h"
#include "core/import/onnx/records.h"

namespace gradscope::onnx {

/// Pairs each variable with the value that the file gives it.
using InitialValues = std::vector<std::pair<Output, Tensor>>;

/// Builds an ONNX model in an empty graph, out of ordinary ops, and describes it as the graph's model. A node that
/// cannot be translated is kept, and says why in `unsupported`.
InitialValues import_model(Graph& graph, const ModelRecord& model);

/// Lists the ops that can be translated, in alphabetical order. An op outside ONNX's domain has its domain as a prefix.
std::vector<std::string> supported_ops();

}  // namespace gradscope::onnx
