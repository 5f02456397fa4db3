#include "core/export/onnx/selection.h"

#include <algorithm>

#include "core/graph/bodies.h"
#include "core/graph/op_def.h"

namespace gradscope::onnx_export {
namespace {

constexpr int64_t kMaxFoldedElements = 256;

bool is_loop(const Node& node) { return !node.bodies.empty() && node.def && node.def->control == Control::loop; }

bool is_small(const Spec& spec) {
  // The length of a list of axes or sizes is often not known until it is computed.
  const bool may_be_list = kIntegers.contains(spec.dtype) && spec.shape.rank() <= 1;
  return kNumbersAndBool.contains(spec.dtype) &&
         (spec.shape.is_known() ? spec.shape.size() <= kMaxFoldedElements : may_be_list);
}

}  // namespace

Selection::Selection(const NamedOutputs& inputs, const NamedOutputs& outputs) {
  for (const NamedOutput& input : inputs) given_.insert(input.output);
  Outputs ends;
  for (const NamedOutput& output : outputs) {
    ends.push_back(resolve(output.output));
    put_in_order(*ends.back().node);
  }
  mark_needed(std::move(ends));
}

Output Selection::passed_on(Output tensor) const {
  const Node& node = *tensor.node;
  const auto index = static_cast<size_t>(tensor.index);
  if (given_.contains(tensor) || is_saved_values(node)) return {};
  if (node.hidden_owner() && index < node.inputs.size()) return node.inputs[index];
  if (!node.unsupported.empty()) return {};
  if (const Output across = across_boundary(tensor)) return across;
  if (is_loop(node) && node.passed_inputs[index]) return node.inputs[*node.passed_inputs[index]];
  const Output operand = param_operand(tensor);
  if (!operand) return {};
  const Node& owner = *node.inside->owner;
  const size_t position = *param_position(tensor);
  if (!is_loop(owner) || owner.passed_inputs[position]) return operand;
  // A loop's condition and body share their variables, so the condition's params resolve to the body's.
  const Output in_body = owner.bodies[kLoopBody]->params[position];
  return in_body == tensor ? Output() : in_body;
}

Output Selection::resolve(Output tensor) const {
  while (const Output source = passed_on(tensor)) tensor = source;
  return tensor;
}

const Tensor* Selection::value(Output tensor) const {
  const auto found = values_.find(resolve(tensor));
  return found == values_.end() ? nullptr : &found->second;
}

Nodes Selection::sources_of(const Node& node) const {
  if (is_saved_values(node)) return {&producer_seen_from(node.inside, *node.inputs[0].node)};
  Nodes sources;
  for (const Output input : node.inputs) sources.push_back(resolve(input).node);
  for (const auto& body : node.bodies) {
    for (const Node* inner : body->nodes) sources.push_back(inner);
    for (const Output result : body->results) sources.push_back(resolve(result).node);
  }
  return sources;
}

void Selection::put_in_order(const Node& last) {
  // Each node is popped twice: first to push its sources, and then to be appended to the order.
  std::vector<std::pair<const Node*, bool>> waiting{{&last, false}};
  while (!waiting.empty()) {
    const auto [node, is_ready] = waiting.back();
    waiting.pop_back();
    if (is_ready) {
      order_.push_back(node);
      fold(*node);
    } else if (visited_.insert(node).second) {
      waiting.emplace_back(node, true);
      const Nodes sources = sources_of(*node);
      for (size_t i = sources.size(); i-- > 0;) waiting.emplace_back(sources[i], false);
    }
  }
}

void Selection::fold(const Node& node) {
  const auto is_given = [&](Output output) { return given_.contains(output); };
  if (!node.unsupported.empty() || node.outputs.empty() || std::ranges::any_of(node.all_outputs(), is_given)) return;
  if (node.op == "Const") {
    values_[node.output()] = node.attr<Tensor>("value");
    return;
  }
  if (node.def->effect != Effect::pure || node.inputs.empty() || !node.bodies.empty()) return;
  if (!std::ranges::all_of(node.outputs, is_small)) return;
  const auto is_known = [&](Output input) {
    const bool has_shape = node.op == "Rank" ? input.shape().has_rank() : input.shape().is_known();
    return value(input) || (node.def->needs_only_shapes && has_shape && kValues.contains(input.dtype()));
  };
  if (!std::ranges::all_of(node.inputs, is_known)) return;
  try {
    Graph scratch({.ops = &node.graph->ops()});
    const Scope scope = scratch.root();
    Outputs inputs;
    for (const Output input : node.inputs) {
      const Tensor* known = value(input);
      Dims sizes = input.shape().dims();
      std::ranges::replace(sizes, kUnknown, 1);
      inputs.push_back(known ? scope.constant(*known)
                             : scope.add_op("Fill", {sizes, Tensor::zeros(input.dtype(), {})}).output());
    }
    const std::vector<Tensor> results =
        Session(scratch).run(scope.add_op(node.op, {inputs}, node.attrs).all_outputs(), {});
    for (int i = 0; const Tensor& result : results) values_[node.output(i++)] = result;
  } catch (const Error&) {
    // A node that cannot be folded is exported as it is, and fails only if a run reaches it.
    return;
  }
}

void Selection::need_node(const Node& node, Outputs& waiting) {
  if (!needed_nodes_.insert(&node).second || !node.unsupported.empty()) return;
  if (is_loop(node)) {
    waiting.push_back(node.bodies[kLoopCond]->results[0]);
  } else if (!node.bodies.empty()) {
    waiting.push_back(node.inputs[0]);
  } else if (!is_saved_values(node)) {
    for (const Output input : node.inputs) waiting.push_back(input);
  }
}

void Selection::mark_needed(Outputs waiting) {
  while (!waiting.empty()) {
    const Output tensor = resolve(waiting.back());
    waiting.pop_back();
    if (given_.contains(tensor) || value(tensor) || !needed_.insert(tensor).second) continue;
    const Node& node = *tensor.node;
    const auto index = static_cast<size_t>(tensor.index);
    if (const auto position = param_position(tensor)) {
      waiting.push_back(node.inside->owner->output(static_cast<int>(*position)));
      continue;
    }
    need_node(node, waiting);
    if (!node.unsupported.empty()) continue;
    if (is_loop(node)) {
      const Body& body = *node.bodies[kLoopBody];
      for (const Output each : {node.inputs[index], body.params[index], body.results[index]}) waiting.push_back(each);
    } else if (is_saved_values(node)) {
      const Output hidden = node.inputs[0];
      waiting.push_back(hidden);
      for (const Body* around = skip_calls(hidden.node->inside); !is_within(node.inside, around);
           around = skip_calls(around->parent)) {
        Outputs& saved = saved_[around->owner];
        if (std::ranges::count(saved, hidden) == 0) saved.push_back(hidden);
        need_node(*around->owner, waiting);
      }
    } else {
      for (const auto& body : node.bodies) waiting.push_back(body->results[index]);
    }
  }
}

}  // namespace gradscope::onnx_export
