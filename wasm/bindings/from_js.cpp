#include "wasm/bindings/from_js.h"

#include <algorithm>

#include "core/graph/model_info.h"
#include "core/kernels/promotion.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

int64_t integer_from(const val& bigint) { return bigint.as<int64_t>(); }
float real_from(const val& number) { return static_cast<float>(number.as<double>()); }

int64_t size_from(const val& number) {
  constexpr double kLargest = 0x1p62;
  return static_cast<int64_t>(std::clamp(number.as<double>(), -kLargest, kLargest));
}

/// Fills the rest of the tensor with copies of the last element given, doubling the copied range each time.
void repeat_last(Tensor& tensor, int64_t given) {
  const int64_t last = given - 1;
  for (int64_t filled = given; filled < tensor.size();) {
    const int64_t count = std::min(filled - last, tensor.size() - filled);
    copy_elements(tensor, last, tensor, filled, count);
    filled += count;
  }
}

Tensor tensor_from(const val& record) {
  const DType dtype = dtype_from(field(record, "dtype"));
  const Shape shape = shape_from(field(record, "shape"));
  const val bytes = field(record, "bytes");
  const bool is_stored = !bytes.isUndefined();
  const val data = is_stored ? bytes : field(record, "data");
  require(!is_stored || (kFixedWidth.contains(dtype) && length_of(bytes) % size_of(dtype) == 0),
          "the bytes are not a whole number of ", dtype, " elements");
  const size_t length = length_of(data) / (is_stored ? size_of(dtype) : 1);
  const auto given = static_cast<int64_t>(length);
  require(shape.is_known(), "a tensor needs every size, but its shape is ", shape);
  require(given <= shape.size(), "shape ", shape, " does not hold ", given, " elements");

  Tensor tensor(dtype, shape);
  if (given == 0) {
    fill_zeros(tensor);
    return tensor;
  }
  if (is_stored) {
    bytes_of(tensor).call<void>("set", bytes);
  } else if (dtype == DType::string) {
    for (size_t i = 0; i < length; ++i) tensor.mutable_data<std::string>()[i] = text_from(item(data, i));
  } else if (kHalves.contains(dtype)) {
    const Tensor singles(DType::float32, {given});
    view_of(singles).call<void>("set", data);
    kernels::demote(singles, tensor);
  } else {
    view_of(tensor).call<void>("set", data);
  }
  repeat_last(tensor, given);
  normalize_bools(tensor);
  return tensor;
}

/// Reads a JavaScript typed array a part at a time, so that it is never copied into the wasm as a whole.
class ArrayStream final : public Stream {
 public:
  explicit ArrayStream(const val& array)
      : buffer_(field(array, "buffer")), start_(field(array, "byteOffset").as<double>()) {}

  void read(size_t first_byte, std::span<std::byte> to) const override {
    const val part =
        bytes_type_.new_(buffer_, start_ + static_cast<double>(first_byte), static_cast<double>(to.size()));
    val(emscripten::typed_memory_view(to.size(), reinterpret_cast<uint8_t*>(to.data()))).call<void>("set", part);
  }

 private:
  val bytes_type_ = val::global("Uint8Array");
  val buffer_;
  double start_;
};

}  // namespace

val field(const val& object, const char* key) { return object[key]; }
val item(const val& array, size_t position) { return array[position]; }
size_t length_of(const val& array) { return field(array, "length").as<size_t>(); }

std::string text_from(const val& text) {
  if (text.isString()) return text.as<std::string>();
  std::string bytes(length_of(text), '\0');
  view_of(bytes).call<void>("set", text);
  return bytes;
}

std::string text_field(const val& object, const char* key) { return text_from(field(object, key)); }

DType dtype_from(const val& dtype) {
  if (dtype.isNumber()) return static_cast<DType>(dtype.as<int32_t>());
  const std::string name = text_from(dtype);
  const std::optional<DType> parsed = parse_dtype(name);
  if (!parsed) fail(Code::invalid_argument, "there is no dtype \"", name, "\"; use ", kValues);
  return *parsed;
}

Value value_from(const val& record) {
  Tensor elements = tensor_from(field(record, "elements"));
  if (!field(record, "literal").isTrue()) return elements;
  const Value literal = Value::literal(std::move(elements));
  const val dtype = field(record, "dtype");
  return dtype.isUndefined() ? literal : Value(literal.as(dtype_from(dtype)));
}

Tensor stream_from(const val& record, size_t least_bytes) {
  if (field(record, "literal").isTrue()) return {};
  const val elements = field(record, "elements");
  const DType dtype = dtype_from(field(elements, "dtype"));
  const Shape shape = shape_from(field(elements, "shape"));
  if (!kFloats.contains(dtype) || kHalves.contains(dtype) || byte_size(dtype, shape) <= least_bytes) return {};
  return {dtype, shape, std::make_shared<ArrayStream>(field(elements, "data"))};
}

Shape shape_from(const val& sizes) { return sizes.isNull() ? Shape::unknown() : Shape(list_from(sizes, size_from)); }

Attr attr_from(const val& record) {
  const val value = field(record, "value");
  const auto position = std::ranges::find(kAttrKindTags, text_field(record, "kind")) - kAttrKindTags.begin();
  switch (static_cast<AttrKind>(position)) {
    case AttrKind::integer:
      return integer_from(value);
    case AttrKind::real:
      return real_from(value);
    case AttrKind::boolean:
      return value.isTrue();
    case AttrKind::string:
      return text_from(value);
    case AttrKind::dtype:
      return dtype_from(value);
    case AttrKind::shape:
      return shape_from(value);
    case AttrKind::tensor:
      return tensor_from(value);
    case AttrKind::integers:
      return list_from(value, integer_from);
    case AttrKind::reals:
      return list_from(value, real_from);
    case AttrKind::strings:
      return list_from(value, text_from);
    case AttrKind::dtypes:
      return list_from(value, dtype_from);
    case AttrKind::shapes:
      return list_from(value, shape_from);
    case AttrKind::opaque:
      return Opaque{text_field(value, "bytes"), text_field(value, "summary")};
  }
  fail(Code::invalid_argument, "unknown kind of attribute");
}

Attrs attrs_from(const val& entries) {
  Attrs attrs;
  for (size_t i = 0, length = length_of(entries); i < length; ++i) {
    const val entry = item(entries, i);
    attrs.set(text_from(item(entry, 0)), attr_from(item(entry, 1)));
  }
  return attrs;
}

NodeRecord node_record_from(const val& record) {
  NodeRecord node{
      .name = text_field(record, "name"),
      .op = text_field(record, "op"),
      .inputs = list_from(field(record, "inputs"), text_from),
      .device = text_field(record, "device"),
      .extra = text_field(record, "extra"),
  };
  try {
    node.attrs = attrs_from(field(record, "attrs"));
    if (const val given = field(record, "functionAttrs"); !given.isUndefined()) node.function_attrs = attrs_from(given);
  } catch (Error& error) {
    error.blame(node.name, node.op);
    throw;
  }
  return node;
}

const Node& node_from(const Graph& graph, const val& reference) {
  if (reference.isString()) {
    const std::string name = text_from(reference);
    const Node* node = graph.find(name);
    return node && node->outputs.empty() ? *node : *resolve_name(graph, name).node;
  }
  const Node* node = graph.find(item(reference, 0).as<uint32_t>());
  if (!node) fail(Code::failed_precondition, "this node was taken back, with the rest of the callback that made it");
  return *node;
}

Nodes nodes_from(const Graph& graph, const val& references) {
  return list_from(references, [&](const val& reference) { return &node_from(graph, reference); });
}

Output output_from(const Graph& graph, const val& reference) {
  if (reference.isString()) return resolve_name(graph, text_from(reference));
  return node_from(graph, reference).output(item(reference, 1).as<int32_t>());
}

Outputs outputs_from(const Graph& graph, const val& references) {
  return list_from(references, [&](const val& reference) { return output_from(graph, reference); });
}

Input input_from(const Graph& graph, const val& operand) {
  const bool is_reference = operand.isString() || field(operand, "elements").isUndefined();
  return is_reference ? Input(output_from(graph, operand)) : Input(value_from(operand));
}

std::vector<Input> inputs_from(const Graph& graph, const val& operands) {
  return list_from(operands, [&](const val& operand) { return input_from(graph, operand); });
}

void normalize_bools(Tensor& tensor) {
  if (tensor.dtype() != DType::boolean) return;
  for (uint8_t& byte : std::span(tensor.mutable_data<uint8_t>(), tensor.bytes())) byte = byte == 0 ? 0 : 1;
}

}  // namespace gradscope::wasm
