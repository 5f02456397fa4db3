#pragma once

#include <functional>

#include "core/graph/graph.h"
#include "core/import/onnx/module_paths.h"

// An ONNX file that gradscope writes records in its metadata the layer of each node, and the origin of each gradient
// node. Other runtimes ignore this metadata.
namespace gradscope::onnx {

inline constexpr std::string_view kCallKey = "gradscope.call";
inline constexpr std::string_view kOriginKey = "gradscope.origin";
/// This key lists the layers that a node lies in, one on each line, with the outermost first.
inline constexpr std::string_view kLayersKey = "gradscope.layers";
/// This key says whether a variable is trained, in PyTorch's terms: `PARAMETER` or `BUFFER`.
inline constexpr std::string_view kKindKey = "gradscope.kind";

/// Marks a node as part of the gradient call with the index `call`. `origin` names a result of the forward node, and is
/// empty if that node is not exported.
void note_gradient_node(Metadata& metadata, size_t call, const std::string& origin);
void note_layers(Metadata& metadata, const Node& node);
void note_variable(Metadata& metadata, bool is_trainable);
/// Records the graph's gradient calls. `name_of` must return "" for a tensor that is not exported.
void note_gradient_calls(const Graph& graph, Metadata& metadata, const std::function<std::string(Output)>& name_of);

/// Returns the scope and the layers that a node had when gradscope exported it.
ModulePath noted_path(const NodeRecord& node);

/// Links the gradient nodes of a graph that was just read to their origins and calls. The nodes that were made for
/// `nodes[i]` have the ids from `first_ids[i]` up to the next entry.
void read_gradient_notes(Graph& graph, const GraphRecord& file, const std::vector<const NodeRecord*>& nodes,
                         const std::vector<uint32_t>& first_ids, const std::function<Output(const std::string&)>& find);

}  // namespace gradscope::onnx
