#include "core/runtime/feeds.h"

#include <unordered_set>

#include "core/base/variable.h"
#include "core/graph/variables.h"
#include "core/runtime/dead_steps.h"
#include "core/runtime/float64_mode.h"

namespace gradscope {
namespace {

void check_value_not_relied_on(const Node& node) {
  if (!node.value_is_relied_on) return;
  node.refuse(Code::invalid_argument, node.op == "Const" ? "this constant" : "it",
              " cannot be fed, since a shape or a gradient was built on its value; ", "use a Placeholder in its place");
}

}  // namespace

DType feed_dtype(Output output) {
  return output.dtype() == DType::resource ? output.spec().held_dtype : output.dtype();
}

void check_feedable(const Graph& graph, const Outputs& feeds) {
  std::unordered_set<Output> seen;
  for (const Output feed : feeds) {
    graph.check_owns(feed);
    graph.check_visible(feed.node);
    check_value_not_relied_on(*feed.node);
    if (feed.node->is_replaced)
      feed.node->refuse(Code::invalid_argument, "it lies in a loop or branch, so it cannot be fed");
    if (!seen.insert(feed).second) feed.node->refuse(Code::invalid_argument, "'", feed, "' is fed twice; feed it once");
  }
}

Tensor feed_tensor(const Feed& feed) {
  const DType wanted = feed_dtype(feed.output);
  try {
    return feed.value.as(wanted == DType::unknown ? feed.value.dtype_or(DType::float32) : wanted);
  } catch (const Error& error) {
    feed.output.node->refuse(error.code(), "cannot feed it: ", error.what());
  }
}

Tensor prepare_feed(Output output, const Tensor& given, bool in_float64_mode) {
  Tensor value = in_float64_mode ? widened(given) : given;
  const Node& node = *output.node;
  // A constant may have been built on since the run was prepared.
  check_value_not_relied_on(node);
  const DType dtype = in_float64_mode ? widened(feed_dtype(output)) : feed_dtype(output);
  const Shape& shape = output.dtype() == DType::resource ? output.spec().held_shape : output.shape();
  if (!value || (dtype != DType::unknown && value.dtype() != dtype) || !value.shape().compatible_with(shape)) {
    node.refuse(Code::invalid_argument, "cannot feed a ", value.dtype(), " tensor of shape ", value.shape(), " to '",
                output, "', which takes ", dtype, " of shape ", shape);
  }
  if (!is_variable(output)) return value;
  Tensor handle = Variable::create(node.name, value.dtype(), shape);
  Variable::of(handle).assign(value);
  return handle;
}

std::vector<bool> find_streamed_inputs(const Plan& plan) {
  const std::vector<uint32_t> uses = count_uses(plan);
  std::vector<bool> is_streamed(uses.size());
  for (const Step& step : plan.steps) {
    if (step.action || step.inputs.empty() || !step.node->def->streamed_input) continue;
    const size_t input = *step.node->def->streamed_input;
    const Slot slot = step.inputs[input];
    const DType dtype = step.node->inputs[input].dtype();
    is_streamed[slot] = uses[slot] == 1 && kFloats.contains(dtype) && !kHalves.contains(dtype);
  }
  std::vector<bool> by_input(plan.inputs.size());
  for (size_t i = 0; i < by_input.size(); ++i) by_input[i] = is_streamed[plan.inputs[i]];
  return by_input;
}

}  // namespace gradscope
