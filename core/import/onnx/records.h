#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/graph/node.h"

// These records hold an ONNX model as plain data.
namespace gradscope::onnx {

struct GraphRecord;

struct Attribute {
  std::string name;
  /// If the core lacks this kind of value, an Opaque describes it instead.
  Attr value = Opaque{};
  std::shared_ptr<const GraphRecord> graph;
  /// Inside a function, this names the attribute of the call that supplies the value.
  std::string reference;
};

using Metadata = std::map<std::string, std::string, std::less<>>;

struct NodeRecord {
  std::string name;
  std::string op;
  /// The domain is empty for ONNX's standard ops.
  std::string domain;
  std::string overload;
  /// An empty name marks an optional input or output that is left out.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Attribute> attributes;
  /// This holds the exporter's metadata, and the node's doc string under the key `doc_string`.
  Metadata metadata;
};

/// Holds what a file declares about a tensor or a sequence of tensors. A sequence has the dtype `variant`.
struct ValueRecord {
  std::string name;
  Spec spec;
  /// Each dynamic axis has the name of its size here, as in `batch`.
  std::vector<std::string> size_names;
  Metadata metadata;
};

struct Initializer {
  std::string name;
  /// The value is null if the core lacks its type.
  Tensor value;
  /// Describes an initialiser that has no value, for use in error messages.
  std::string summary;
};

struct GraphRecord {
  std::vector<NodeRecord> nodes;
  std::vector<Initializer> initializers;
  std::vector<ValueRecord> inputs;
  std::vector<ValueRecord> outputs;
  /// These declare the tensors that are neither inputs nor outputs.
  std::vector<ValueRecord> values;
  Metadata metadata;
};

/// Maps each domain to the version of its ops.
using Opsets = std::map<std::string, int64_t, std::less<>>;

struct FunctionRecord {
  std::string name;
  std::string domain;
  std::string overload;
  /// The inputs and outputs of the body have names but no types.
  GraphRecord body;
  std::vector<Attribute> defaults;
  Opsets opsets;
};

struct ModelRecord {
  GraphRecord graph;
  std::vector<FunctionRecord> functions;
  Opsets opsets;
  std::string producer;
};

/// Converts a number of ONNX's `TensorProto.DataType` to a dtype, which is `unknown` if the core lacks it.
DType dtype_of_number(int64_t number);
/// Converts a dtype to its number in `TensorProto.DataType`, which is 0 if ONNX has no such type.
int64_t number_of_dtype(DType dtype);

}  // namespace gradscope::onnx
