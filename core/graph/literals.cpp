#include "core/graph/literals.h"

#include <algorithm>

namespace gradscope {
namespace {

/// Returns, for each input, the argument of the op's signature that it starts in, or null for a surplus input.
std::vector<const ArgDef*> match_arguments(const OpDef& def, std::span<const Input> inputs) {
  const auto width = [](const Input& input) { return input.value() ? 1 : input.outputs().size(); };
  size_t total = 0;
  for (const Input& input : inputs) total += width(input);
  const auto lists = static_cast<size_t>(std::ranges::count_if(def.inputs, &ArgDef::is_list));
  const size_t singles = def.inputs.size() - lists;
  const size_t list_length = lists > 0 && total > singles ? (total - singles) / lists : 0;

  std::vector<const ArgDef*> matched;
  size_t position = 0;
  for (const Input& input : inputs) {
    size_t end = 0;
    const auto found = std::ranges::find_if(def.inputs, [&](const ArgDef& argument) {
      end += argument.is_list() ? list_length : 1;
      return position < end;
    });
    matched.push_back(found == def.inputs.end() ? nullptr : &*found);
    position += width(input);
  }
  return matched;
}

/// Returns the dtype that an input has wherever it is used. That of a literal of numbers is unknown.
DType own_dtype(const Input& input) {
  if (input.value()) return input.value()->dtype_or(DType::unknown);
  return input.outputs().empty() ? DType::unknown : input.outputs()[0].dtype();
}

DType choose(const OpDef& def, const std::string& type_attr, std::span<const Input> inputs,
             const std::vector<const ArgDef*>& arguments, const Attrs& attrs) {
  if (const Attr* given = attrs.find(type_attr)) {
    if (const auto dtype = given->as(AttrKind::dtype)) return *dtype->get_if<DType>();
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (arguments[i] && arguments[i]->type_attr == type_attr && own_dtype(inputs[i]) != DType::unknown) {
      return own_dtype(inputs[i]);
    }
  }
  const DTypeSet allowed = def.find_attr(type_attr)->dtypes;
  if (!allowed.contains(DType::float32)) return allowed.contains(DType::int32) ? DType::int32 : DType::float64;
  const DType held = inputs[0].outputs().empty() ? DType::unknown : inputs[0].outputs()[0].spec().held_dtype;
  if (held != DType::unknown) return held;
  // Range counts in int32 unless told otherwise.
  const Attr* fallback = def.find_attr(type_attr)->default_value ? &*def.find_attr(type_attr)->default_value : nullptr;
  return fallback && kNumbers.contains(*fallback->get_if<DType>()) ? *fallback->get_if<DType>() : DType::float32;
}

}  // namespace

std::vector<DType> literal_dtypes(const OpDef& def, std::span<const Input> inputs, const Attrs& attrs) {
  const auto arguments = match_arguments(def, inputs);
  std::vector<DType> dtypes(inputs.size(), DType::float32);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const ArgDef* argument = arguments[i];
    if (!argument || argument->is_mixed_list || !inputs[i].value()) continue;
    if (i > 0 && arguments[i - 1] == argument && inputs[i - 1].value()) {
      dtypes[i] = dtypes[i - 1];
    } else {
      dtypes[i] =
          argument->type_attr.empty() ? argument->dtype : choose(def, argument->type_attr, inputs, arguments, attrs);
    }
  }
  return dtypes;
}

}  // namespace gradscope
