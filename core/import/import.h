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

/// A function of a file's library. Its tensors are spelt as in a FunctionDef: `param`, or `node:output:index`.
struct FunctionRecord {
  struct Result {
    std::string name;
    DType dtype;
    std::string source;
  };

  std::string name;
  std::vector<std::string> params;
  std::vector<NodeRecord> nodes;
  std::vector<Result> results;
  /// The nodes that run whether or not a result needs them.
  std::vector<std::string> effects;
};

struct GraphRecord {
  std::vector<NodeRecord> nodes;
  std::vector<FunctionRecord> functions;
  /// The GraphDef's producer version, on which the meaning of an empty shape depends.
  int producer = 0;
};

/// Fills an empty graph. Unknown ops and dtypes, forward references, cycles and missing inputs are all kept:
/// a node that cannot run says why in `unsupported`. Only a repeated name or an exceeded limit is refused.
void import_graph(Graph& graph, GraphRecord record);

}  // namespace gradscope
