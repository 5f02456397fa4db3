#include "core/runtime/step.h"

#include <algorithm>

#include "core/graph/infer.h"
#include "core/graph/kernel_context.h"
#include "core/graph/shape_context.h"
#include "core/kernels/elementwise.h"
#include "core/kernels/promotion.h"
#include "core/runtime/float64_mode.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

bool has_spec(const Tensor& tensor, const Spec& spec) {
  if (tensor.dtype() != spec.dtype || tensor.shape() != spec.shape) return false;
  return !kHandles.contains(spec.dtype) || spec_of(tensor) == spec;
}

RuleOutcome apply_rule_of(const Node& node, Step& step, std::span<const Spec> inputs,
                          std::span<const Tensor* const> values) {
  if (node.graph) {
    check_input_dtypes(node, inputs);
    step.output_specs.clear();
    for (const Spec& output : node.outputs) step.output_specs.push_back({.dtype = output.dtype});
  } else {
    // An op in a decomposition has one output, with the dtype of its first input.
    step.output_specs[0] = {.dtype = inputs[0].dtype};
  }
  ShapeContext context(node, inputs, values, step.output_specs);
  if (node.def->shape_rule) node.def->shape_rule(context);
  if (node.def->yields_ref()) step.output_specs[0] = inputs[0];
  return {.read_values = context.read_values(), .missed_values = context.missed_values()};
}

void check_shapes(const Node& node, Step& step, std::span<const Tensor> inputs) {
  if (!step.checked_inputs.empty() && std::ranges::equal(inputs, step.checked_inputs, has_spec)) return;
  step.checked_inputs.clear();
  std::vector<Spec> specs;
  std::vector<const Tensor*> values;
  for (const Tensor& input : inputs) {
    specs.push_back(spec_of(input));
    values.push_back(&input);
  }
  if (!apply_rule_of(node, step, specs, values).read_values) step.checked_inputs = std::move(specs);
}

/// Returns a buffer for an output. It is an input's buffer if the op may overwrite that input and nothing else holds
/// it, and otherwise one from the pool.
Tensor buffer_for(const Spec& spec, uint32_t overwritable, std::span<const Tensor> inputs, BufferPool& pool) {
  for (size_t i = 0; overwritable != 0 && i < inputs.size(); ++i, overwritable >>= 1U) {
    const Tensor& input = inputs[i];
    if ((overwritable & 1U) != 0 && input.storage().use_count() == 1 && input.dtype() == spec.dtype &&
        input.size() == spec.shape.size()) {
      return {spec.dtype, spec.shape, input.storage()};
    }
  }
  return pool.take(spec.dtype, spec.shape);
}

void run_kernel(const Node& node, const Step& step, SessionState& state, std::span<Tensor> inputs,
                std::span<Tensor> outputs) {
  const OpDef& def = *node.def;
  if (const ElementwiseKernel function = inputs.empty() ? nullptr : def.elementwise[inputs.back().dtype()]) {
    kernels::apply_elementwise(function, inputs, outputs[0], elementwise_parameter(node));
    return;
  }
  if (!def.kernel) fail(Code::unimplemented, "the op has no kernel for these inputs");
  KernelContext context(node, inputs, outputs, def.effect == Effect::random ? &state.draws_of(node) : nullptr,
                        step.input_strides);
  def.kernel(context);
}

/// Whether a tensor, or the variable that it stands for, has a dtype that kernels are not written for.
bool needs_promotion(const Tensor& tensor) {
  return tensor &&
         kPromoted.contains(tensor.dtype() == DType::resource ? Variable::of(tensor).dtype() : tensor.dtype());
}

/// Copies a tensor into its promoted dtype. For a variable, returns the handle of a promoted copy with the same name.
Tensor promoted_copy(const Tensor& tensor, BufferPool& pool) {
  if (!tensor) return {};
  if (tensor.dtype() == DType::resource) {
    const Variable& variable = Variable::of(tensor);
    Tensor handle = Variable::create(variable.name(), promoted(variable.dtype()), variable.declared_shape());
    Variable::of(handle).reset(promoted_copy(variable.value_if_any(), pool));
    return handle;
  }
  Tensor copy = pool.take(promoted(tensor.dtype()), tensor.shape());
  kernels::promote(tensor, copy);
  return copy;
}

/// Runs the kernel on promoted copies, and then rounds or wraps its results into the outputs and the variables.
void run_promoted(const Node& node, const Step& step, SessionState& state, std::span<Tensor> inputs,
                  std::span<Tensor> outputs) {
  BufferPool& pool = state.pool;
  std::vector<Tensor> promoted_inputs(inputs.begin(), inputs.end());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (!needs_promotion(inputs[i])) continue;
    const auto is_same = [&](const Tensor& other) {
      return other.storage() == inputs[i].storage() && other.shape() == inputs[i].shape();
    };
    // A tensor that is given twice is copied once. For a variable that is essential, since both inputs must see a
    // write.
    const auto first = static_cast<size_t>(std::ranges::find_if(inputs, is_same) - inputs.begin());
    promoted_inputs[i] = first < i ? promoted_inputs[first] : promoted_copy(inputs[i], pool);
  }
  const auto is_demoted = [](const Tensor& output) { return output && kPromoted.contains(output.dtype()); };
  std::vector<Tensor> promoted_outputs(outputs.begin(), outputs.end());
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!is_demoted(outputs[i])) continue;
    promoted_outputs[i] = buffer_for({.dtype = promoted(outputs[i].dtype()), .shape = outputs[i].shape()},
                                     i == 0 ? node.def->overwritable_inputs : 0, promoted_inputs, pool);
  }

  run_kernel(node, step, state, promoted_inputs, promoted_outputs);

  for (size_t i = 0; i < outputs.size(); ++i) {
    if (is_demoted(outputs[i]) && promoted_outputs[i]) {
      kernels::demote(promoted_outputs[i], outputs[i]);
    } else {
      outputs[i] = promoted_outputs[i];
    }
    pool.give(promoted_outputs[i]);
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (node.writes && inputs[i].dtype() == DType::resource && needs_promotion(inputs[i])) {
      kernels::demote(Variable::of(promoted_inputs[i]).read(), Variable::of(inputs[i]).write());
    }
    pool.give(promoted_inputs[i]);
  }
}

}  // namespace

float elementwise_parameter(const Node& node) {
  return node.def->elementwise_parameter.empty() ? 0 : node.attr<float>(node.def->elementwise_parameter);
}

RuleOutcome apply_shape_rule(Step& step, std::span<const Spec> inputs, std::span<const Tensor* const> values) {
  return apply_rule_of(*step.node, step, inputs, values);
}

void run_step(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  if (state.float64_mode) {
    state.float64_mode->run(step, state, inputs, outputs);
  } else {
    run_step_as(*step.node, step, state, inputs, outputs);
  }
}

void run_step_as(const Node& node, Step& step, SessionState& state, std::span<Tensor> inputs,
                 std::span<Tensor> outputs) {
  if (step.action) {
    step.action->run(state, inputs, outputs);
    return;
  }
  if (!node.unsupported.empty()) fail(Code::unimplemented, "it cannot run: ", node.unsupported);
  const OpDef& def = *node.def;
  if (def.effect == Effect::variable) {
    outputs[0] = inputs[0];
    return;
  }

  if (!step.has_static_shapes) check_shapes(node, step, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Spec& spec = step.output_specs[i];
    if (i == 0 && def.yields_ref()) {
      outputs[0] = inputs[0];
    } else if (def.production == Production::view) {
      outputs[i] = inputs[i].reshaped(spec.shape);
    } else if (def.production == Production::computed && spec.dtype != DType::variant) {
      outputs[i] = buffer_for(spec, i == 0 ? def.overwritable_inputs : 0, inputs, state.pool);
    }
  }
  if (def.production == Production::view) return;
  const bool promotes = !def.takes_stored_dtypes &&
                        (std::ranges::any_of(inputs, needs_promotion) || std::ranges::any_of(outputs, needs_promotion));
  (promotes ? run_promoted : run_kernel)(node, step, state, inputs, outputs);
}

}  // namespace gradscope
