#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "wasm/bindings/boundary.h"
#include "wasm/bindings/enums.h"

// These functions write the plain data that wasm/src/records.ts and wasm/src/native.ts describe.
namespace gradscope::wasm {

struct Field {
  const char* key;
  val value;
};

val object_of(std::initializer_list<Field> fields);
val pair_of(const val& first, const val& second);
void push(const val& array, const val& value);

template <class Range, class Write>
val array_of(const Range& items, Write write) {
  val array = val::array();
  for (const auto& each : items) push(array, write(each));
  return array;
}

/// These return typed arrays over the wasm's own memory, which are valid until the next allocation.
val view_of(const std::string& bytes);
/// A half-precision tensor is viewed as its raw 16-bit patterns.
val view_of(const Tensor& tensor);
val bytes_of(const Tensor& tensor);

val text_to_js(std::string_view text);
/// Returns the dtype's name, or null if the dtype is unknown.
val dtype_to_js(DType dtype);
val numbers_to_js(const Dims& numbers);
val shape_to_js(const Shape& shape);
/// Returns a record with a copy of the tensor's elements. Half precision is converted to float32.
val tensor_to_js(const Tensor& stored);
val attr_to_js(const Attr& attr);
val attrs_to_js(const Attrs& attrs);

/// Returns the node's id, or null for no node.
val node_to_js(const Node* node);
/// Returns a pair of the node's id and the output's index, or null for no output.
val output_to_js(Output output);
val nodes_to_js(std::span<const Node* const> nodes);
val outputs_to_js(const Outputs& outputs);
/// Returns a pair of a node's id and a message for each warning.
val warnings_to_js(const std::vector<Warning>& warnings);

}  // namespace gradscope::wasm
