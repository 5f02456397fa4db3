#include "core/runtime/plan.h"

namespace gradscope {

Slot Plan::add_slot(Tensor constant) {
  constants.push_back(std::move(constant));
  return static_cast<Slot>(constants.size() - 1);
}

Slot Plan::add_computed(Spec spec) {
  specs.push_back(std::move(spec));
  return add_slot();
}

Slot Plan::add_constant(Tensor constant) {
  specs.push_back(spec_of(constant));
  return add_slot(std::move(constant));
}

const Node& Plan::add_node(const Node& original, const OpDef& def, Attrs attrs) {
  Node& node = *own_nodes.emplace_back(std::make_shared<Node>());
  node.op = def.name;
  node.def = &def;
  node.attrs = std::move(attrs);
  node.replaces = &original.shown();
  return node;
}

}  // namespace gradscope
