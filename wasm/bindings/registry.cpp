#include "core/base/limits.h"
#include "core/diagnosis/diagnose.h"
#include "core/export/onnx/export.h"
#include "core/training/losses.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

val dtypes_to_js(DTypeSet set) {
  val names = val::array();
  for (size_t number = 0; number < dtype_table().size(); ++number) {
    if (const auto dtype = static_cast<DType>(number); set.contains(dtype)) push(names, dtype_to_js(dtype));
  }
  return names;
}

val argument_to_js(const ArgDef& argument) {
  return object_of({
      {"name", text_to_js(argument.name)},
      {"type", argument.type_attr.empty() ? dtype_to_js(argument.dtype) : text_to_js(argument.type_attr)},
      {"list", val(argument.is_list())},
      {"countAttr", text_to_js(argument.count_attr)},
  });
}

val attr_def_to_js(const AttrDef& attr) {
  return object_of({
      {"name", text_to_js(attr.name)},
      {"kind", text_to_js(kAttrKindTags[static_cast<size_t>(attr.kind)])},
      {"type", text_to_js(name_of(attr.kind))},
      {"fallback", attr.default_value ? attr_to_js(*attr.default_value) : val::null()},
      {"inferred", val(attr.is_inferred)},
      {"choices", attr.kind == AttrKind::dtype ? dtypes_to_js(attr.dtypes) : array_of(attr.choices, text_to_js)},
  });
}

val op_to_js(const OpDef* op) {
  return object_of({
      {"name", text_to_js(op->name)},
      {"doc", text_to_js(op->doc)},
      {"inputs", array_of(op->inputs, argument_to_js)},
      {"outputs", array_of(op->outputs, argument_to_js)},
      {"attrs", array_of(op->attrs, attr_def_to_js)},
      {"hasOptionalInput", val(op->default_second_input != nullptr)},
      {"hasBodies", val(op->control != Control::none)},
      {"gradient", val(!op->gradient_rules.empty())},
      {"noGradientReason", text_to_js(op->no_gradient_reason)},
  });
}

Js<"OpRecord[]"> list_ops() { return array_of(builtin_ops().all(), op_to_js); }

Js<"OpRecord | undefined"> find_op(const Js<"string">& name) {
  const OpDef* op = builtin_ops().find(text_from(name));
  return op ? op_to_js(op) : val::undefined();
}

bool exports_to_onnx(const Js<"string">& op) { return onnx_export::can_export(text_from(op)); }

/// Lists the dtypes whose tensors hold elements.
val list_dtypes() {
  // These names are in the order of DTypeKind.
  static constexpr auto kKinds = std::to_array<std::string_view>({"", "float", "int", "uint", "bool", "string"});
  val rows = val::array();
  for (size_t number = 0; number < dtype_table().size(); ++number) {
    const DTypeInfo& info = dtype_table()[number];
    if (info.kind == DTypeKind::other) continue;
    push(rows, object_of({{"name", text_to_js(info.name)},
                          {"number", val(static_cast<int32_t>(number))},
                          {"width", val(info.kind == DTypeKind::string ? 0 : int32_t{info.width})},
                          {"kind", text_to_js(kKinds[static_cast<size_t>(info.kind)])}}));
  }
  return rows;
}

/// Lists the names that `name_of` gives to the values of an enum whose last value is `last`.
template <class Enum>
val names_up_to(Enum last) {
  const val names = val::array();
  for (size_t i = 0; i <= static_cast<size_t>(last); ++i) push(names, text_to_js(name_of(static_cast<Enum>(i))));
  return names;
}

/// Lists the enums, limits and dtypes that the build writes out as TypeScript. Each enum has its TypeScript type's
/// name.
Js<"CoreConstants"> list_constants() {
  const auto names = [](std::span<const std::string_view> list) { return array_of(list, text_to_js); };
  const val enums = object_of({{"AttrKind", names(kAttrKindTags)},
                               {"DerivativeKind", names(kDerivativeNames)},
                               {"ErrorCode", names_up_to(Code::resource_exhausted)},
                               {"Fate", names(kFateNames)},
                               {"FindingKind", names_up_to(FindingKind::exploding)},
                               {"LossKind", names_up_to(LossKind::element)},
                               {"NodeKind", names(kNodeKindNames)},
                               {"Optimizer", names(kOptimizerNames)},
                               {"Verdict", names(kVerdictNames)}});
  const val most = object_of({{"tensorBytes", val(static_cast<double>(limits::kTensorBytes))},
                              {"rank", val(static_cast<double>(limits::kRank))},
                              {"nesting", val(static_cast<double>(limits::kNesting))}});
  return object_of({{"enums", enums}, {"limits", most}, {"dtypes", list_dtypes()}});
}

Js<"string | null"> dtype_name(int32_t number) { return dtype_to_js(static_cast<DType>(number)); }

int32_t dtype_number(const Js<"string">& name) { return static_cast<int32_t>(dtype_from(name)); }

Js<"TensorRecord"> convert_value(const Js<"ValueRecord">& record, const Js<"string | undefined">& dtype) {
  const Value value = value_from(record);
  return tensor_to_js(value.as(dtype.isUndefined() ? value.dtype_or(DType::float32) : dtype_from(dtype)));
}

Js<"Uint8Array"> stored_bytes(const Js<"ValueRecord">& record) {
  const Value value = value_from(record);
  const Tensor tensor = value.as(value.dtype_or(DType::float32));
  require(kFixedWidth.contains(tensor.dtype()), tensor.dtype(), " elements have no fixed width");
  return bytes_of(tensor).call<val>("slice");
}

}  // namespace

EMSCRIPTEN_BINDINGS(registry) {
  expose<list_ops>("listOps");
  expose<find_op>("findOp");
  expose<exports_to_onnx>("exportsToOnnx");
  expose<list_constants>("listConstants");
  expose<stored_bytes>("storedBytes");
  expose<dtype_name>("dtypeName");
  expose<dtype_number>("dtypeNumber");
  expose<convert_value>("convertValue");
}

}  // namespace gradscope::wasm
