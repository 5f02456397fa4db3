#pragma once

#include "core/import/onnx/records.h"

namespace gradscope::onnx {

using NodeRecords = std::vector<const NodeRecord*>;

/// Sorts a graph's nodes topologically. ONNX requires this order, but some converters do not keep it. A sorted graph
/// keeps its order, and the nodes of a cycle come last.
NodeRecords nodes_in_order(const GraphRecord& graph);

}  // namespace gradscope::onnx
