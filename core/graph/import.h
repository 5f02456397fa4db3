#pragma once

#include <string>
#include <vector>

#include "core/graph/graph.h"

namespace gradscope {

/// A node as a file gives it.
struct NodeRecord {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;
  std::string device;
  Attrs attrs;
  /// See FileDetails.
  std::string extra;
};

struct GraphRecord {
  std::vector<NodeRecord> nodes;
  /// The GraphDef's producer version, on which the meaning of an empty shape depends.
  int producer = 0;
};

/// Fills an empty graph. Unknown ops and dtypes, forward references, cycles and missing inputs are all kept:
/// a node that cannot run says why in `unsupported`. Only a repeated name or an exceeded limit is refused.
void import_graph(Graph& graph, GraphRecord record);

}  // namespace gradscope
