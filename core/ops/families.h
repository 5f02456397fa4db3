#pragma once

#include "core/graph/registry.h"

// Families are listed by hand, since a linker drops self-registering objects from a static library.
namespace gradscope::ops {

void define_source_ops(Registry& registry);
void define_variable_ops(Registry& registry);
void define_scatter_ops(Registry& registry);

}  // namespace gradscope::ops
