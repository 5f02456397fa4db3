#include "core/autodiff/body_gradients.h"
#include "core/autodiff/tape.h"

namespace gradscope {
namespace {

std::shared_ptr<Body> backward_side(const GradientJob& job, const Scope& parts, const Body& forward,
                                    const IncomingGradients& incoming, const std::vector<size_t>& wanted) {
  BodyBuilder side(parts, forward.role, body_path(parts.path(), forward.role));
  Tape tape(forward, side, parts);
  Backprop backprop(job, tape.scope(), &forward);
  for (const size_t i : wanted) {
    if (incoming.sums[i]) backprop.continue_sum(as_named_inside(forward, i), *incoming.sums[i]);
  }
  for (size_t i = 0; i < incoming.dys.size(); ++i) {
    const Output result = forward.results[i];
    if (incoming.dys[i] && job.flow.carries(result)) backprop.contribute(result, incoming.dys[i]);
  }
  for (const auto& [saved, gradients] : incoming.saved) {
    if (is_within(saved.node->inside, &forward)) backprop.contribute(saved, tape.pop_item(gradients, saved));
  }
  backprop.run();

  Outputs results;
  for (const size_t i : wanted) {
    const Output dx = backprop.gradient(as_named_inside(forward, i));
    results.push_back(dx ? dx : zero_gradient(tape.scope(), forward.owner->inputs[i]));
  }
  return side.finish(results);
}

}  // namespace

Outputs branch_gradient(const GradientJob& job, const Scope& scope, const Node& branch,
                        const IncomingGradients& incoming) {
  std::vector<size_t> wanted;
  for (size_t i = first_operand(branch); i < branch.inputs.size(); ++i) {
    if (job.flow.carries(branch, i)) wanted.push_back(i);
  }

  const auto [parts, last] = scope.composite_op_scopes(cat(last_name_part(branch.name), "_backward"));
  Bodies sides;
  for (const auto& forward : branch.bodies) sides.push_back(backward_side(job, parts, *forward, incoming, wanted));
  const Node& backward = add_owner(last, is_case(branch) ? "Case" : "If", {branch.inputs[0]}, std::move(sides));

  Outputs dxs(branch.inputs.size());
  for (size_t i = 0; i < wanted.size(); ++i) dxs[wanted[i]] = backward.output(static_cast<int>(i));
  return dxs;
}

}  // namespace gradscope
