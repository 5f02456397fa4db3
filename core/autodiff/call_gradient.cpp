#include <algorithm>

#include "core/autodiff/backprop.h"
#include "core/autodiff/nested_gradients.h"
#include "core/autodiff/replay.h"
#include "core/graph/bodies.h"

namespace gradscope {
namespace {

/// Goes backward through a body that runs once, replaying what the rules ask for.
Outputs sweep_once(const GradientFlow& flow, const Scope& scope, const Scope& replay_scope, const Body& body,
                   const Outputs& dys) {
  const Node& owner = *body.owner;
  const size_t operands = first_operand(owner);
  Cloner replay = replayer(replay_scope, owner, body);
  for (size_t i = 0; i < body.params.size(); ++i) replay.map(body.params[i], owner.inputs[operands + i]);

  Backprop backprop(flow, scope.substituting([&](Output forward) { return replay.copy(forward); }), &body);
  for (size_t i = 0; i < dys.size(); ++i) {
    if (dys[i] && flow.carries(body.results[i])) backprop.contribute(body.results[i], dys[i]);
  }
  backprop.run();

  Outputs dxs(owner.inputs.size());
  for (size_t i = operands; i < dxs.size(); ++i) {
    if (flow.carries(owner, i))
      dxs[i] = backprop.gradient(i < first_capture(owner) ? body.params[i - operands] : owner.inputs[i]);
  }
  return dxs;
}

}  // namespace

Outputs call_gradient(const GradientFlow& flow, const Scope& scope, const Node& call, const Outputs& dys) {
  return sweep_once(flow, scope, scope.with_control_dependencies(writes_before(call)), *call.bodies[0], dys);
}

Outputs branch_gradient(const GradientFlow& flow, const Scope& scope, const Node& branch, const Outputs& dys) {
  std::vector<size_t> wanted;
  for (size_t i = first_operand(branch); i < branch.inputs.size(); ++i) {
    if (flow.carries(branch, i)) wanted.push_back(i);
  }

  const auto [parts, last] = scope.composite_op_scopes(cat(base_name(branch), "_backward"));
  Bodies sides;
  for (const auto& forward : branch.bodies) {
    BodyBuilder side(parts, forward->role, body_path(parts.path(), forward->role));
    const Scope inside = side.scope().sharing_nodes();
    const Outputs dxs = sweep_once(flow, inside, inside, *forward, dys);
    Outputs results;
    results.reserve(wanted.size());
    for (const size_t i : wanted) results.push_back(dxs[i] ? dxs[i] : zero_gradient(inside, branch.inputs[i]));
    sides.push_back(side.finish(results));
  }

  const Node& backward =
      add_owner(last.with_control_dependencies(writes_before(branch)), "If", {branch.inputs[0]}, std::move(sides));
  Outputs dxs(branch.inputs.size());
  for (size_t i = 0; i < wanted.size(); ++i) dxs[wanted[i]] = backward.output(static_cast<int>(i));
  return dxs;
}

}  // namespace gradscope
