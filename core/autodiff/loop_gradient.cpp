#include <algorithm>

#include "core/autodiff/backprop.h"
#include "core/autodiff/nested_gradients.h"
#include "core/autodiff/replay.h"
#include "core/graph/bodies.h"
#include "core/ops/elementwise/elementwise.h"

namespace gradscope {
namespace {

Spec counter_spec() { return {.dtype = DType::int32, .shape = {}}; }

Spec list_spec(Output item) {
  return {.dtype = DType::variant, .shape = {}, .held_dtype = item.dtype(), .held_shape = item.shape()};
}

/// A shape as list ops take it: -1 for an unknown size, and -1 alone for an unknown rank.
Input element_shape(Output item) { return item.shape().has_rank() ? Input(item.shape().dims()) : Input(-1); }

/// Stands between the backward body and the forward one: gives each forward value as it was in the matching trip.
class Tape {
 public:
  Tape(const Node& loop, BodyBuilder& backward, const Scope& scope)
      : loop_(loop), backward_(backward), scope_(scope), constants_(replayer(scope, loop, *loop.bodies[kLoopBody])) {}

  /// The forward tensors that the twin must record, and what is left of each one's list after a backward trip.
  const Outputs& recorded() const { return recorded_; }
  const Outputs& remainders() const { return remainders_; }

  Output recall(Output forward) {
    const Body* body = loop_.bodies[kLoopBody].get();
    if (forward.node->inside != body) return forward;
    forward = passed_source(forward);
    if (forward.node->inside != body) return forward;
    if (forward.node->op == "Const") return constants_.copy(forward);
    if (const auto param = param_position(forward); param && loop_.passed_inputs[*param]) return loop_.inputs[*param];
    Output& popped = popped_[forward];
    if (!popped) popped = pop(forward);
    return popped;
  }

 private:
  Output pop(Output forward) {
    const Output list = backward_.add_param(list_spec(forward), "tape");
    const Node& pop =
        scope_.for_gradient(*forward.node, {})
            .add_op("TensorListPopBack", {list, element_shape(forward)}, {{"element_dtype", forward.dtype()}});
    scope_.graph().edit(pop).outputs[1] = forward.spec();
    recorded_.push_back(forward);
    remainders_.push_back(pop.output(0));
    return pop.output(1);
  }

  const Node& loop_;
  BodyBuilder& backward_;
  Scope scope_;
  Cloner constants_;
  Outputs recorded_;
  Outputs remainders_;
  std::unordered_map<Output, Output> popped_;
};

/// Adds the twin. Its variables are the loop's, then the count of trips, then a list per recorded tensor.
const Node& add_twin(const CompositeScopes& scopes, const Node& loop, const Outputs& recorded) {
  const Scope& parts = scopes.child;
  Bodies bodies;
  for (const auto& forward : loop.bodies) {
    BodyBuilder twin(parts, forward->role, body_path(parts.path(), forward->role));
    const Scope& inside = twin.scope();
    Cloner replay = replayer(inside, loop, *forward);
    for (const Output param : forward->params) replay.map(param, twin.add_param(param.spec(), base_name(*param.node)));
    const Output trips = twin.add_param(counter_spec(), "trips");
    Outputs lists;
    for (const Output item : recorded) lists.push_back(twin.add_param(list_spec(item), "tape"));

    Outputs results = replay.copy(forward->results);
    if (forward == loop.bodies[kLoopBody]) {
      results.push_back(ops::add_v2(inside, trips, 1));
      for (size_t i = 0; i < lists.size(); ++i) {
        const Output item = replay.copy(recorded[i]);
        results.push_back(
            inside.for_gradient(*recorded[i].node, {}).add_op("TensorListPushBack", {lists[i], item}).output());
      }
    }
    bodies.push_back(twin.finish(results));
  }

  Outputs operands(loop.inputs.begin(), loop.inputs.begin() + static_cast<ptrdiff_t>(first_capture(loop)));
  operands.push_back(parts.constant(0, DType::int32));
  for (const Output item : recorded) {
    operands.push_back(
        parts.add_op("EmptyTensorList", {element_shape(item), -1}, {{"element_dtype", item.dtype()}}).output());
  }
  return add_owner(scopes.last.with_control_dependencies(writes_before(loop)), "While", operands, std::move(bodies));
}

std::shared_ptr<Body> count_down_condition(const Scope& parts, const Body& backward) {
  BodyBuilder test(parts, "cond", body_path(parts.path(), "cond"));
  for (const Output param : backward.params) test.add_param(param.spec(), base_name(*param.node));
  return test.finish({ops::greater(test.scope(), test.body().params[0], 0)});
}

}  // namespace

Outputs loop_gradient(const GradientFlow& flow, const Scope& scope, const Node& loop, const Outputs& dys) {
  const Body& forward = *loop.bodies[kLoopBody];
  const size_t variables = forward.params.size();
  // A variable may carry a gradient from trip to trip even where its initial value needs none.
  std::vector<size_t> carried;
  for (size_t i = 0; i < loop.inputs.size(); ++i) {
    if (i < variables ? flow.carries(forward.params[i]) : flow.carries(loop, i)) carried.push_back(i);
  }
  const auto tensor_at = [&](size_t i) { return i < variables ? forward.params[i] : loop.inputs[i]; };

  // The backward loop's variables are the trips left, a gradient per carried input, and the tape's lists.
  const CompositeScopes twin_scopes = scope.composite_op_scopes(cat(base_name(loop), "_forward"));
  const auto [parts, last] = scope.composite_op_scopes(cat(base_name(loop), "_backward"));
  BodyBuilder trip(parts, "body", body_path(parts.path(), "body"));
  const Scope shared = trip.scope().sharing_nodes();
  Outputs results{ops::sub(shared, trip.add_param(counter_spec(), "trips"), 1)};
  for (const size_t i : carried) trip.add_param(gradient_spec(tensor_at(i)), cat("d_", base_name(*tensor_at(i).node)));

  Tape tape(loop, trip, shared);
  const Scope inside = shared.substituting([&](Output tensor) { return tape.recall(tensor); });
  Backprop backprop(flow, inside, &forward);
  for (size_t position = 0; position < carried.size(); ++position) {
    // For a capture the variable is a running sum, to which this trip adds.
    const Output receiver =
        carried[position] < variables ? forward.results[carried[position]] : tensor_at(carried[position]);
    if (flow.carries(receiver)) backprop.contribute(receiver, trip.body().params[position + 1]);
  }
  backprop.run();
  for (const size_t i : carried) {
    const Output gradient = backprop.gradient(tensor_at(i));
    results.push_back(gradient ? gradient : zero_gradient(inside, tensor_at(i)));
  }
  results.insert(results.end(), tape.remainders().begin(), tape.remainders().end());
  const auto backward_body = trip.finish(results);

  const Outputs twin = add_twin(twin_scopes, loop, tape.recorded()).all_outputs();
  Outputs operands{twin[variables]};
  for (const size_t i : carried)
    operands.push_back(dys[i] ? dys[i] : zero_gradient(parts, i < variables ? twin[i] : loop.inputs[i]));
  for (size_t list = 0; list < tape.recorded().size(); ++list) operands.push_back(twin[variables + 1 + list]);
  const Node& backward =
      add_owner(last, "While", operands, {count_down_condition(parts, *backward_body), backward_body});

  Outputs dxs(loop.inputs.size());
  for (size_t position = 0; position < carried.size(); ++position)
    dxs[carried[position]] = backward.output(static_cast<int>(position + 1));
  return dxs;
}

}  // namespace gradscope
