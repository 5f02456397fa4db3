#include <algorithm>

#include "core/autodiff/body_gradients.h"
#include "core/graph/cloner.h"

namespace gradscope {
namespace {

bool uses(const Body& body, Output tensor) {
  const auto takes_it = [&](const Node* node) { return std::ranges::count(node->inputs, tensor) > 0; };
  return std::ranges::count(body.results, tensor) > 0 || std::ranges::any_of(body.nodes, takes_it);
}

}  // namespace

Outputs copy_custom_gradient(const GradientJob& job, const Scope& scope, const Node& node,
                             const IncomingGradients& incoming) {
  const CustomGradient& rule = *node.custom_gradient;
  const Body& body = *rule.body;
  Cloner cloner(scope, [&](const Node& each) { return each.inside == &body; },
                {.place = [](const Scope& around, const Node&) { return around; }});
  for (size_t i = 0; i < rule.captures.size(); ++i) cloner.map(rule.capture_names[i], rule.captures[i]);
  for (size_t i = 0; i < rule.dys.size(); ++i) {
    const Output dy = incoming.dys[i];
    const bool needs_zeros = !dy && uses(body, rule.dys[i]);
    cloner.map(rule.dys[i], needs_zeros ? zero_gradient(scope, node.output(static_cast<int>(i))) : dy);
  }
  Nodes effects;
  for (const Node* effect : body.effects) {
    if (const Node* copy = cloner.copy(*effect)) effects.push_back(copy);
  }

  Outputs dxs(node.inputs.size());
  for (size_t i = 0; i < dxs.size(); ++i) {
    if (!job.flow.carries(node, i)) continue;
    const Scope last = scope.for_gradient(node, node.inputs[i]).with_control_dependencies(effects);
    dxs[i] = scope.visible(cloner.copy(rule.dxs[i]));
    // Later rules rely on the gradient's shape, so a shape that cannot be checked now is checked in the run.
    const Shape wanted = gradient_spec(node.inputs[i]).shape;
    if (dxs[i].shape().compatible_with(wanted) && merge(dxs[i].shape(), wanted) != dxs[i].shape()) {
      dxs[i] = last.add_op("EnsureShape", {dxs[i]}, {{"shape", wanted}}).output();
    } else if (!effects.empty()) {
      dxs[i] = last.add_op("Identity", {dxs[i]}).output();
    }
  }
  return dxs;
}

}  // namespace gradscope
