#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

/// Whether a shape rule asked for the value of an input, and whether such a value was not known.
struct RuleOutcome {
  bool read_values;
  bool missed_values;
};

/// Checks the inputs' dtypes, and runs the shape rule of a step's op into `output_specs`.
RuleOutcome apply_shape_rule(Step& step, std::span<const Spec> inputs, std::span<const Tensor* const> values);

/// Runs one step. It may move tensors out of `inputs`.
void run_step(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs);

/// Runs one step with the attributes and output dtypes of `node`, which is the step's own or a copy of it.
void run_step_as(const Node& node, Step& step, SessionState& state, std::span<Tensor> inputs,
                 std::span<Tensor> outputs);

/// Returns the float attribute that an elementwise node passes to its kernel, or 0 if it has none.
float elementwise_parameter(const Node& node);

}  // namespace gradscope
