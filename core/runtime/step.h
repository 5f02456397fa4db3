#pragma once

#include "core/runtime/plan.h"

namespace gradscope {

struct RuleOutcome {
  bool read_values;
  bool missed_values;
};

/// Checks the inputs' dtypes, and runs the shape rule of a step's op into `output_specs`.
RuleOutcome apply_shape_rule(Step& step, std::span<const Spec> inputs, std::span<const Tensor* const> values);

/// Runs one step. It may take from `inputs`.
void run_step(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs);

/// Runs one step with the attributes and output dtypes of `node`, which is the step's own or a copy of it.
void run_step_as(const Node& node, Step& step, SessionState& state, std::span<Tensor> inputs,
                 std::span<Tensor> outputs);

/// The float attribute that an elementwise node passes to its loop.
float elementwise_parameter(const Node& node);

}  // namespace gradscope
