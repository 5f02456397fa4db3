#include "core/import/declared.h"

#include "core/base/limits.h"

namespace gradscope {
namespace {

/// In a GraphDef, a reference dtype such as `DT_FLOAT_REF` has the number of its base dtype plus this offset.
constexpr int32_t kRefOffset = 100;

template <class T>
const T* attr_if(const Node& node, std::string_view name) {
  const Attr* attr = node.find_attr(name);
  return attr ? attr->get_if<T>() : nullptr;
}

DType without_ref(DType dtype) {
  const auto number = static_cast<int32_t>(dtype);
  return number > kRefOffset ? static_cast<DType>(number - kRefOffset) : dtype;
}

DType dtype_attr(const Node& node, std::string_view name) {
  const auto* dtype = attr_if<DType>(node, name);
  return dtype ? without_ref(*dtype) : DType::unknown;
}

std::vector<DType> dtypes_from_usual_attrs(const Node& node) {
  // Attributes that always describe an output are tried before `T`, which is often only the input's dtype.
  for (const char* name :
       {"Tout", "DstT", "out_type", "output_type", "output_types", "component_types", "dtypes", "dtype", "T"}) {
    if (const auto* list = attr_if<std::vector<DType>>(node, name)) return *list;
    if (const DType dtype = dtype_attr(node, name); dtype != DType::unknown) return {dtype};
  }
  return {DType::unknown};
}

}  // namespace

std::vector<DType> declared_dtypes(const std::vector<ArgDef>& arguments, const Node& node) {
  std::vector<DType> dtypes;
  for (const ArgDef& argument : arguments) {
    if (argument.is_mixed_list) {
      const auto* list = attr_if<std::vector<DType>>(node, argument.type_attr);
      if (!list) break;
      dtypes.insert(dtypes.end(), list->begin(), list->end());
      continue;
    }
    constexpr int64_t kOne = 1;
    const int64_t* count = argument.is_list() ? attr_if<int64_t>(node, argument.count_attr) : &kOne;
    if (!count || *count < 0 || *count > limits::kOutputsPerNode) break;
    const DType dtype = argument.type_attr.empty() ? argument.dtype : dtype_attr(node, argument.type_attr);
    dtypes.insert(dtypes.end(), static_cast<size_t>(*count), dtype);
  }
  return dtypes;
}

std::vector<DType> guessed_dtypes(const Node& node) {
  std::vector<DType> dtypes = dtypes_from_usual_attrs(node);
  if (const auto* shapes = attr_if<std::vector<Shape>>(node, "_output_shapes")) dtypes.resize(shapes->size());
  return dtypes;
}

Shape recorded_shape(const Node& node, size_t output) {
  const auto* shapes = attr_if<std::vector<Shape>>(node, "_output_shapes");
  return shapes && output < shapes->size() ? (*shapes)[output] : Shape::unknown();
}

}  // namespace gradscope
