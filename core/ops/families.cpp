#include "core/ops/families.h"

namespace gradscope {

const Registry& builtin_ops() {
  static const Registry registry = [] {
    Registry all;
    ops::define_source_ops(all);
    ops::define_variable_ops(all);
    ops::define_scatter_ops(all);
    return all;
  }();
  return registry;
}

}  // namespace gradscope
