#include "core/autodiff/tape.h"

#include "core/ops/list/list.h"

namespace gradscope {

Tape::Tape(const Body& forward, BodyBuilder& backward, const Scope& around)
    : forward_(forward),
      backward_(backward),
      around_(around),
      plain_scope_(backward.scope().sharing_nodes()),
      scope_(plain_scope_.substituting([this](Output tensor) { return value_of(tensor); })) {}

/// Returns the tensor that the backward body uses for a forward tensor. A tensor from outside the forward body is
/// returned as it is, and a constant is copied, so neither needs to be saved.
Output Tape::value_of(Output tensor) {
  while (skip_calls(tensor.node->inside) == &forward_ && passed_from(tensor)) tensor = passed_from(tensor);
  if (!is_within(tensor.node->inside, &forward_)) return tensor;
  Output& value = values_[tensor];
  if (value) return value;
  const Node& node = *tensor.node;
  const bool is_constant = node.op == "Const" && node.unsupported.empty() && skip_calls(node.inside) == &forward_;
  value = is_constant ? plain_scope_.for_gradient(node, {}).constant(node.attr<Tensor>("value")) : pop_value(tensor);
  return value;
}

Output Tape::pop_value(Output forward) { return pop_item(around_.visible(forward), forward); }

Output Tape::pop_item(Output list, Output forward) {
  const Spec item = spec_seen_from(&forward_, forward);
  const bool is_loop = forward_.owner->def->control == Control::loop;
  const Output source = is_loop ? backward_.add_param(spec_seen_from(forward_.parent, forward), "saved") : list;
  const Scope scope = plain_scope_.for_gradient(*forward.node, {});
  const Outputs popped =
      ops::tensor_list_pop_back(scope, source, ops::element_shape_input(item.shape), {{"element_dtype", item.dtype}});
  scope.graph().edit(*popped[1].node).outputs[1] = item;
  lists_.push_back({.initial = list, .rest = popped[0]});
  return popped[1];
}

}  // namespace gradscope
