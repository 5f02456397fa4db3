#include "core/ops/elementwise/define.h"

namespace gradscope::ops {

OpDefiner unary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types) {
  return registry.define(name, doc).signature("x: T", "y: T").types(types).shape(same_shape);
}

OpDefiner binary_op(Registry& registry, std::string_view name, std::string_view doc, DTypeSet types) {
  return registry.define(name, doc).signature("x: T, y: T", "z: T").types(types).shape(broadcast_shape).broadcasts();
}

}  // namespace gradscope::ops
