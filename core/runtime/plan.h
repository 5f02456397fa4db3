#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/graph/op_def.h"
#include "core/runtime/profile.h"

namespace gradscope {

struct SessionState;

/// The index of the place that holds one tensor during a run. Each slot is set once per run.
using Slot = uint32_t;
using Slots = std::vector<Slot>;

/// The work of a step that does not simply run its node's kernel, such as a loop, a snapshot or a fused kernel.
class Action {
 public:
  virtual ~Action() = default;
  virtual void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) = 0;
  /// Fills in what is known of the outputs before the run.
  virtual void infer(std::span<const Spec> /*inputs*/, std::span<Spec> /*outputs*/) const {}
  /// Whether the step's outputs are those of its node. They are not for a helper step, such as the read of a variable
  /// that the node takes. An observer is not told of helper steps.
  virtual bool gives_node_outputs() const { return false; }
  /// For a step that only passes its inputs on, returns the output that each input becomes. Otherwise returns null.
  virtual const std::vector<size_t>* aliased_outputs() const { return nullptr; }
};

/// One entry of a plan. It takes tensors from its input slots, runs a node's kernel or an action, and puts the results
/// in its output slots.
struct Step {
  /// The node whose kernel runs. If the step has an action, that runs instead, and errors name this node.
  const Node* node = nullptr;
  std::shared_ptr<Action> action;
  Slots inputs;
  Slots outputs;

  /// The latest result of the shape rule.
  std::vector<Spec> output_specs;
  /// The input specs that gave `output_specs`. The rule need not run again while the inputs match them. The list is
  /// empty if the rule also looked at values.
  std::vector<Spec> checked_inputs;
  /// Whether the shape rule passed, with every shape known, when the plan was optimised. It then never runs again.
  bool has_static_shapes = false;
  /// The dtype of the last input, which chooses an elementwise op's kernel. It is set only in an optimised plan.
  DType operand_dtype = DType::unknown;
  /// For a kernel that `takes_strided` inputs, the strides of each input that is not stored in row-major order.
  std::vector<Dims> input_strides;

  /// For each input, whether this step is the last to need it. The Executor sets this and `is_unused`.
  std::vector<uint8_t> is_last_use;
  /// For each output, whether nothing needs it.
  std::vector<uint8_t> is_unused;
};

/// A run as a flat list of steps over numbered slots. The feeds go into the `inputs` slots, the steps run in order, and
/// the fetches are taken from the `results` slots. A plan has no control edges, since the order of the steps honours
/// them. `lower` makes a plan, PlanCache optimises copies of it, and an Executor runs it.
struct Plan {
  Slots inputs;
  std::vector<Step> steps;
  Slots results;
  /// Has an entry for every slot. It holds the slot's constant or variable handle, or else a null tensor.
  std::vector<Tensor> constants;
  /// What is known of each slot's tensor. It is filled in only while the optimising passes run.
  std::vector<Spec> specs;
  /// The nodes that the passes made. They are in no graph.
  std::vector<std::shared_ptr<Node>> own_nodes;
  /// Records for the profiler which nodes the passes folded, merged, fused or dropped.
  std::vector<ProfileEntry> notes;

  Slot add_slot(Tensor constant = {});
  /// The passes add slots with these two functions, which keep `specs` up to date.
  Slot add_computed(Spec spec);
  Slot add_constant(Tensor constant);
  /// Makes a node for a step that does some of the work of `original`, which errors and profiles name in its place.
  const Node& add_node(const Node& original, const OpDef& def, Attrs attrs = {});
};

}  // namespace gradscope
