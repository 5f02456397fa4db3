#pragma once

#include "core/graph/records.h"
#include "wasm/bindings/boundary.h"

// These functions read the plain data that wasm/src/records.ts and wasm/src/native.ts describe.
namespace gradscope::wasm {

val field(const val& object, const char* key);
val item(const val& array, size_t position);
size_t length_of(const val& array);

template <class Read>
auto list_from(const val& array, Read read) {
  std::vector<decltype(read(array))> list;
  const size_t length = length_of(array);
  list.reserve(length);
  for (size_t i = 0; i < length; ++i) list.push_back(read(item(array, i)));
  return list;
}

/// Reads text from a string or a Uint8Array.
std::string text_from(const val& text);
std::string text_field(const val& object, const char* key);
/// Reads a dtype from its name or its number.
DType dtype_from(const val& dtype);
Value value_from(const val& record);
/// Wraps the record of a float32 or float64 array as a Stream. JavaScript must not change the array while it is in use.
/// Returns no tensor for any other record, or for an array of `least_bytes` or fewer.
Tensor stream_from(const val& record, size_t least_bytes);
Shape shape_from(const val& sizes);
Attr attr_from(const val& record);
Attrs attrs_from(const val& entries);
NodeRecord node_record_from(const val& record);

/// Finds the node of a reference, which is either a name or a pair of a node's id and an output's index.
const Node& node_from(const Graph& graph, const val& reference);
Nodes nodes_from(const Graph& graph, const val& references);
Output output_from(const Graph& graph, const val& reference);
Outputs outputs_from(const Graph& graph, const val& references);
/// Reads an operand, which is either a reference or a value.
Input input_from(const Graph& graph, const val& operand);
std::vector<Input> inputs_from(const Graph& graph, const val& operands);

/// Turns every nonzero byte of a bool tensor into 1. JavaScript may store any byte there, but C++ allows only 0 and 1.
void normalize_bools(Tensor& tensor);

}  // namespace gradscope::wasm
