#include "core/runtime/executor.h"

#include <algorithm>
#include <new>
#include <ranges>

#include "core/runtime/session_state.h"
#include "core/runtime/step.h"

namespace gradscope {
namespace {

void run_and_report(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  // Holding the inputs keeps them from being overwritten. A list is not held: each change would copy it.
  std::vector<Tensor> held;
  for (const Tensor& input : inputs) held.push_back(input.dtype() == DType::variant ? Tensor() : input);
  const bool is_reported = !step.action || step.action->gives_node_outputs();
  if (is_reported) state.observer->will_run(*step.node, inputs);
  run_step(step, state, inputs, outputs);
  if (is_reported) state.observer->ran(*step.node, held, outputs);
}

}  // namespace

Executor::Executor(Plan plan) : plan_(std::move(plan)), slots_(plan_.constants) { plan_lifetimes(); }

/// Walks the steps backwards to find the last use of each slot, and the outputs that nothing uses.
void Executor::plan_lifetimes() {
  std::vector<bool> is_needed(slots_.size());
  for (size_t slot = 0; slot < slots_.size(); ++slot) is_needed[slot] = static_cast<bool>(slots_[slot]);
  const auto is_first_need = [&](Slot slot) {
    const bool was_needed = is_needed[slot];
    is_needed[slot] = true;
    return !was_needed;
  };

  std::ranges::copy_if(plan_.results, std::back_inserter(released_at_end_), is_first_need);
  size_t most_operands = 0;
  for (Step& step : std::views::reverse(plan_.steps)) {
    step.is_unused.resize(step.outputs.size());
    step.is_last_use.resize(step.inputs.size());
    for (size_t i = 0; i < step.outputs.size(); ++i) step.is_unused[i] = is_needed[step.outputs[i]] ? 0 : 1;
    for (size_t i = step.inputs.size(); i-- > 0;) step.is_last_use[i] = is_first_need(step.inputs[i]) ? 1 : 0;
    most_operands = std::max(most_operands, step.inputs.size() + step.outputs.size());
  }
  std::ranges::copy_if(plan_.inputs, std::back_inserter(released_at_end_), is_first_need);
  operands_.resize(most_operands);
}

void Executor::execute(Step& step, SessionState& state) {
  const auto inputs = std::span(operands_).first(step.inputs.size());
  const auto outputs = std::span(operands_).subspan(inputs.size(), step.outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    Tensor& source = slots_[step.inputs[i]];
    if (step.is_last_use[i] != 0) {
      inputs[i] = std::move(source);
    } else {
      inputs[i] = source;
    }
  }

  try {
    require(std::ranges::all_of(inputs, &Tensor::operator bool), "an input lies on a branch that was not taken");
    (state.observer ? run_and_report : run_step)(step, state, inputs, outputs);
  } catch (Error& error) {
    error.blame(step.node->shown().name, step.node->shown().op);
    throw;
  } catch (const std::bad_alloc&) {
    step.node->shown().refuse(Code::resource_exhausted, "out of memory; use smaller tensors");
  }

  for (Tensor& input : inputs) state.pool.give(input);
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (step.is_unused[i] != 0) {
      state.pool.give(outputs[i]);
    } else {
      slots_[step.outputs[i]] = std::move(outputs[i]);
    }
  }
}

void Executor::execute_observed(Step& step, SessionState& state) {
  if (state.observer->skips(*step.node)) return;
  try {
    execute(step, state);
  } catch (const Error& error) {
    if (!state.observer->tolerates(*step.node, error)) throw;
    std::ranges::fill(operands_, Tensor());
  }
}

void Executor::run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results) {
  for (size_t i = 0; i < inputs.size(); ++i) slots_[plan_.inputs[i]] = std::move(inputs[i]);
  try {
    for (Step& step : plan_.steps) {
      if (state.observer) {
        execute_observed(step, state);
      } else if (state.profiler) {
        state.profiler->time(*step.node, [&] { execute(step, state); });
      } else {
        execute(step, state);
      }
    }
  } catch (...) {
    std::ranges::fill(operands_, Tensor());
    std::ranges::copy(plan_.constants, slots_.begin());
    state.pool.clear();
    throw;
  }
  if (state.profiler) state.profiler->note(plan_);
  for (size_t i = 0; i < results.size(); ++i) results[i] = slots_[plan_.results[i]];
  for (const Slot slot : released_at_end_) state.pool.give(slots_[slot]);
}

}  // namespace gradscope
