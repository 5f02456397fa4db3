#include "core/runtime/dead_steps.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "core/base/limits.h"

namespace gradscope {

bool is_removable(const Step& step) {
  if (step.action || !step.has_static_shapes || step.node->def->effect != Effect::pure) return false;
  const auto is_past_limit = [](const Spec& output) {
    return output.shape.size() > limits::kTensorBytes / static_cast<int64_t>(sizeof(std::string));
  };
  if (std::ranges::any_of(step.output_specs, is_past_limit)) return false;
  const OpDef& def = *step.node->def;
  return def.never_fails || (def.elementwise.float32 && kFloats.contains(step.operand_dtype));
}

ElementwiseKernel elementwise_kernel_of(const Step& step) {
  if (!is_removable(step) || !kFloats.contains(step.operand_dtype)) return nullptr;
  const OpDef& def = *step.node->def;
  const DType dtype = promoted(step.operand_dtype);
  if (def.elementwise[dtype]) return def.elementwise[dtype];
  return step.inputs.size() > 1 ? def.folded_kernels[dtype] : nullptr;
}

std::vector<uint32_t> count_uses(const Plan& plan) {
  std::vector<uint32_t> uses(plan.constants.size());
  for (const Slot slot : plan.results) ++uses[slot];
  for (const Step& step : plan.steps) {
    for (const Slot slot : step.inputs) ++uses[slot];
  }
  return uses;
}

void skip_broadcasts(Plan& plan) {
  std::unordered_map<Slot, Slot> source_of;
  for (Step& step : plan.steps) {
    if (!is_removable(step)) continue;
    const OpDef& def = *step.node->def;
    if (def.broadcast_input) source_of[step.outputs[0]] = step.inputs[*def.broadcast_input];
    if (!def.elementwise.float32) continue;
    for (Slot& input : step.inputs) {
      if (const auto source = source_of.find(input); source != source_of.end()) input = source->second;
    }
  }
}

void drop_dead_steps(Plan& plan) {
  std::vector<bool> is_needed(plan.constants.size());
  for (const Slot slot : plan.results) is_needed[slot] = true;
  std::vector<Step> kept;
  for (Step& step : std::views::reverse(plan.steps)) {
    if (is_removable(step) && std::ranges::none_of(step.outputs, [&](Slot slot) { return is_needed[slot]; })) {
      plan.notes.push_back({.node = step.node, .fate = Fate::dropped});
      continue;
    }
    for (const Slot slot : step.inputs) is_needed[slot] = true;
    kept.push_back(std::move(step));
  }
  std::ranges::reverse(kept);
  plan.steps = std::move(kept);
  for (size_t slot = 0; slot < is_needed.size(); ++slot) {
    if (!is_needed[slot]) plan.constants[slot] = {};
  }
}

}  // namespace gradscope
