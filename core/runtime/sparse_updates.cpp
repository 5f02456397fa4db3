#include "core/runtime/sparse_updates.h"

#include <unordered_map>

#include "core/graph/kernel_context.h"
#include "core/runtime/dead_steps.h"

namespace gradscope {
namespace {

class LocateRows final : public Action {
 public:
  LocateRows(const Node& scatter, Shape dense) : scatter_(scatter), dense_(std::move(dense)) {}

  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    const KernelContext context(scatter_, inputs, {}, nullptr);
    outputs[0] = scatter_.def->row_sum->locate(context, dense_, offsets_);
  }

 private:
  const Node& scatter_;
  Shape dense_;
  Tensor offsets_;
};

class UpdateRows final : public Action {
 public:
  explicit UpdateRows(const Node& update) : update_(update) {}

  void run(SessionState& /*state*/, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    KernelContext context(update_, inputs, outputs, nullptr);
    update_.def->row_update(context);
    if (!outputs.empty()) outputs[0] = inputs[0];
  }

 private:
  const Node& update_;
};

}  // namespace

void make_updates_sparse(Plan& plan) {
  const std::vector<uint32_t> uses = count_uses(plan);
  std::unordered_map<Slot, Step*> scatters;
  for (Step& step : plan.steps) {
    if (step.action || !step.has_static_shapes) continue;
    const OpDef& def = *step.node->def;
    // In half precision the sum of the rows is rounded before it is used, so the dense sum must be computed.
    if (def.row_sum && uses[step.outputs[0]] == 1 && !kPromoted.contains(step.output_specs[0].dtype)) {
      scatters[step.outputs[0]] = &step;
    }
    const auto found = def.row_update ? scatters.find(step.inputs.back()) : scatters.end();
    if (found == scatters.end()) continue;

    // The slot of the dense gradient now holds the rows' offsets.
    Step& scatter = *found->second;
    scatter.action = std::make_shared<LocateRows>(*scatter.node, scatter.output_specs[0].shape);
    step.action = std::make_shared<UpdateRows>(*step.node);
    step.inputs.push_back(scatter.inputs[scatter.node->def->row_sum->rows_input]);
    plan.notes.push_back({.node = scatter.node, .fate = Fate::sparse, .with = step.node});
  }
}

}  // namespace gradscope
