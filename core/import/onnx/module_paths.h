#pragma once

#include "core/import/onnx/node_order.h"
#include "core/model/describe.h"

namespace gradscope::onnx {

/// Says where a node goes in the graph, and which of the author's modules it belongs to.
struct ModulePath {
  /// The node is named under this scope.
  std::string scope;
  /// These are the full names of the enclosing modules, as in `encoder.layer.0`, with the outermost first.
  LayerPath layers;
};

/// Returns a path for each node of a model's main graph.
///
/// PyTorch's default exporter lists a node's modules in its metadata. The TorchScript exporter, like most converters,
/// puts them in the node's name. Failing both, a node takes the module of its weights, or else that of its first user.
std::vector<ModulePath> find_module_paths(const GraphRecord& graph, const NodeRecords& nodes);

/// Returns the line of Python that made the node, as `file:line: code`, or "" if the file does not record it.
std::string source_line(const NodeRecord& node);

/// Turns any text into a name that a node or scope may have. Slashes are kept.
std::string as_legal_name(std::string_view text);

}  // namespace gradscope::onnx
