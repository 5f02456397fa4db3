#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "wasm/bindings/boundary.h"
#include "wasm/bindings/enums.h"

// Writes the plain data of wasm/src/records.ts and wasm/src/native.ts.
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

/// Typed arrays over the wasm's own memory, good until the next allocation.
val view_of(const std::string& bytes);
/// Half precision is seen as its bits.
val view_of(const Tensor& tensor);
val bytes_of(const Tensor& tensor);

val text_to_js(std::string_view text);
/// Its name, or null if it is unknown.
val dtype_to_js(DType dtype);
val numbers_to_js(const Dims& numbers);
val shape_to_js(const Shape& shape);
/// A copy of the elements, with half precision as float32.
val tensor_to_js(const Tensor& stored);
val attr_to_js(const Attr& attr);
val attrs_to_js(const Attrs& attrs);

/// Its id, or null.
val node_to_js(const Node* node);
/// Its node's id and its index, or null.
val output_to_js(Output output);
val nodes_to_js(std::span<const Node* const> nodes);
val outputs_to_js(const Outputs& outputs);
/// Pairs of a node and a message.
val warnings_to_js(const std::vector<Warning>& warnings);

}  // namespace gradscope::wasm
