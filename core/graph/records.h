#pragma once

#include <string>
#include <vector>

#include "core/graph/attr.h"

// These records hold a GraphDef as plain data. Import reads them, and export writes them.
namespace gradscope {

struct NodeRecord {
  std::string name;
  std::string op;
  std::vector<std::string> inputs;
  std::string device;
  /// An Opaque without bytes refers to the function that its summary names, or to a list of them, as in `[f, g]`.
  /// In a function, one with the summary `$T` is a placeholder for the function's attribute `T`.
  Attrs attrs;
  /// The serialised fields of the NodeDef that the core has no use for.
  std::string extra;
  /// The values that the node gives to the attributes of the functions that it refers to. `f:0:T` is the `T` of the
  /// first function in its attribute `f`.
  Attrs function_attrs;

  bool operator==(const NodeRecord&) const = default;
};

/// A function of a file's library. Its tensors are spelt as in a FunctionDef: `param`, or `node:output:index`.
/// Without an index, a param or an output that is a list stands for all its tensors.
struct FunctionRecord {
  struct Param {
    std::string name;
    DType dtype = DType::unknown;
    /// Whether the param is a VariableV2 itself, rather than its value.
    bool is_ref = false;
    /// For a list, the function's attribute that holds its length or its dtypes.
    std::string list_attr;
    bool operator==(const Param&) const = default;
  };
  struct Result {
    std::string name;
    DType dtype;
    std::string source;
    std::string list_attr;
    bool operator==(const Result&) const = default;
  };

  std::string name;
  std::vector<Param> params;
  std::vector<NodeRecord> nodes;
  std::vector<Result> results;
  /// The nodes that run whether or not a result needs them.
  std::vector<std::string> effects;
  Attrs default_attrs;

  bool operator==(const FunctionRecord&) const = default;
};

/// The gradient of the nodes whose `_gradient_op_type` is `op_type`. Its function takes the gradient of each output of
/// such a node, and then the captures.
struct RegisteredGradient {
  /// A forward tensor, by its name in a function around the node. An empty function stands for the top level.
  struct Capture {
    std::string function;
    std::string tensor;
  };

  std::string op_type;
  std::string function;
  std::vector<Capture> captures;
  /// For each result of the function, the input of the node that it is the gradient of.
  Dims inputs;
};

/// Names the function that is the gradient of every call of `function`. It takes the call's inputs, and then the
/// gradients of the call's outputs.
struct FunctionGradient {
  std::string function;
  std::string gradient;
};

struct GraphRecord {
  std::vector<NodeRecord> nodes;
  std::vector<FunctionRecord> functions;
  std::vector<RegisteredGradient> registered_gradients;
  std::vector<FunctionGradient> function_gradients;
  /// The GraphDef's producer version, on which the meaning of an empty shape depends.
  int producer = 0;
};

}  // namespace gradscope
