#include "core/ops/families.h"

namespace gradscope {

const Registry& builtin_ops() {
  static const Registry registry = [] {
    Registry all;
    ops::define_source_ops(all);
    return all;
  }();
  return registry;
}

}  // namespace gradscope
