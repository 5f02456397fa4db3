#include <algorithm>

#include "core/autodiff/body_gradients.h"
#include "core/autodiff/tape.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/list/list.h"

namespace gradscope {
namespace {

/// Returns the tensor of a body that is cheapest to save. Its list of saved values serves only to count the trips.
Output cheapest_to_save(const Body& body) {
  const auto cost = [](Output tensor) {
    return std::tuple(!kValues.contains(tensor.dtype()), !param_position(tensor),
                      static_cast<uint64_t>(tensor.shape().size()));
  };
  Outputs candidates;
  for (const Node* node : body.nodes) {
    if (!node->outputs.empty() && node->unsupported.empty()) candidates.push_back(node->output());
  }
  require(!candidates.empty(), "its body has no tensor to count the trips by");
  return *std::ranges::min_element(candidates, {}, cost);
}

/// Builds the backward loop's condition, which holds while the list in the param at position `list` has items.
std::shared_ptr<Body> backward_condition(const Scope& parts, const Body& backward, size_t list) {
  BodyBuilder test(parts, "cond", body_path(parts.path(), "cond"));
  for (const Output param : backward.params) test.add_param(param.spec(), last_name_part(param.node->name));
  return test.finish({ops::greater(test.scope(), ops::tensor_list_length(test.scope(), test.body().params[list]), 0)});
}

Output initial_gradient(const Scope& parts, const Node& loop, const IncomingGradients& incoming, size_t input) {
  const Output dy = incoming.dys[input];
  if (const RunningSum* sum = incoming.sums[input]) {
    return dy ? parts.add_op("AddN", {Outputs{sum->total, dy}}).output() : sum->total;
  }
  const Output last_value = loop.passed_inputs[input] ? loop.inputs[input] : loop.output(static_cast<int>(input));
  return dy ? dy : zero_gradient(parts, last_value);
}

}  // namespace

/// The forward loop saves each value that the gradient rules need in a list, with one item per trip. The backward loop
/// undoes one trip at a time: it pops that trip's values through a `Tape`, and runs a backward sweep of the forward
/// body. It stops when the lists are empty. Its loop variables are one gradient for each input that carries one,
/// followed by the tape's lists. An input that is the same in every trip collects its gradient in a `RunningSum`.
Outputs loop_gradient(const GradientJob& job, const Scope& scope, const Node& loop, const IncomingGradients& incoming) {
  const Body& forward = *loop.bodies[kLoopBody];
  // A loop variable may carry a gradient from trip to trip even if its initial value needs none.
  std::vector<size_t> carried;
  for (size_t i = 0; i < loop.inputs.size(); ++i) {
    const bool is_variable = i < forward.params.size();
    if (is_variable ? job.flow.carries(forward.params[i]) : job.flow.carries(loop, i)) carried.push_back(i);
  }

  const auto [parts, last] = scope.composite_op_scopes(cat(last_name_part(loop.name), "_backward"));
  BodyBuilder trip(parts, "body", body_path(parts.path(), "body"));
  Tape tape(forward, trip, parts);
  Backprop backprop(job, tape.scope(), &forward);
  for (const size_t i : carried) {
    const Output tensor = as_named_inside(forward, i);
    const Output so_far = trip.add_param(gradient_spec(tensor), cat("d_", last_name_part(tensor.node->name)));
    if (is_same_in_every_run(loop, i)) {
      RunningSum sum = incoming.sums[i] ? *incoming.sums[i] : RunningSum{.tensor = loop.inputs[i], .outside = parts};
      sum.total = so_far;
      backprop.continue_sum(tensor, sum);
    } else if (job.flow.carries(forward.results[i])) {
      backprop.contribute(forward.results[i], so_far);
    }
  }
  for (const auto& [saved, gradients] : incoming.saved) backprop.contribute(saved, tape.pop_item(gradients, saved));
  backprop.run();

  Outputs results;
  Outputs operands;
  for (const size_t i : carried) {
    const Output gradient = backprop.gradient(as_named_inside(forward, i));
    results.push_back(gradient ? gradient : zero_gradient(tape.scope(), as_named_inside(forward, i)));
    operands.push_back(initial_gradient(parts, loop, incoming, i));
  }
  if (tape.lists().empty()) tape.pop_value(cheapest_to_save(forward));
  for (const Tape::List& list : tape.lists()) {
    results.push_back(list.rest);
    operands.push_back(list.initial);
  }
  const auto body = trip.finish(results);
  const Node& backward = add_owner(last, "While", operands, {backward_condition(parts, *body, carried.size()), body});

  Outputs dxs(loop.inputs.size());
  for (size_t i = 0; i < carried.size(); ++i) dxs[carried[i]] = backward.output(static_cast<int>(i));
  return dxs;
}

}  // namespace gradscope
