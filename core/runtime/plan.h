#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/graph/op_def.h"
#include "core/runtime/profile.h"

namespace gradscope {

struct SessionState;

/// A place for one tensor during a run. Each is set once.
using Slot = uint32_t;
using Slots = std::vector<Slot>;

/// What a step does, if it is not simply its node's op.
class Action {
 public:
  virtual ~Action() = default;
  virtual void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) = 0;
  /// Fills in what is certain of the outputs.
  virtual void infer(std::span<const Spec> /*inputs*/, std::span<Spec> /*outputs*/) const {}
  /// Whether the outputs are the node's own, rather than something that the node needs.
  virtual bool stands_for_node() const { return false; }
  /// For a step that only passes its inputs on: the output that each becomes.
  virtual const std::vector<size_t>* aliased_outputs() const { return nullptr; }
};

struct Step {
  /// The node to run, or with an action, the one to blame.
  const Node* node = nullptr;
  std::shared_ptr<Action> action;
  Slots inputs;
  Slots outputs;

  /// What the shape rule gave, and for which inputs; those are left empty if it looked at values too.
  std::vector<Spec> output_specs;
  std::vector<Spec> checked_inputs;
  /// The rule passed when the plan was made, and need never run again.
  bool has_static_shapes = false;
  /// The dtype of the last input, which chooses an elementwise op's loop. Only the passes know it.
  DType operand_dtype = DType::unknown;
  /// By input, for a kernel that `takes_strided` ones: the strides of an input that is not stored in row-major order.
  std::vector<Dims> input_strides;

  /// Per input: the step is the last to need it. And per output: nothing needs it.
  std::vector<uint8_t> is_last_use;
  std::vector<uint8_t> is_unused;
};

/// A run as a straight list of steps. Order is all there is: control edges have done their work.
struct Plan {
  Slots inputs;
  std::vector<Step> steps;
  Slots results;
  /// One per slot: set for constants and for the handles of the session's variables.
  std::vector<Tensor> constants;
  /// One per slot, while the passes run: what is known of its tensor.
  std::vector<Spec> specs;
  /// The nodes that the passes made. They are in no graph.
  std::vector<std::shared_ptr<Node>> own_nodes;
  /// What the passes did with nodes.
  std::vector<ProfileEntry> notes;

  Slot add_slot(Tensor constant = {});
  /// These are for the passes, and keep `specs` up to date.
  Slot add_computed(Spec spec);
  Slot add_constant(Tensor constant);
  /// Makes a node for a step that does some of the work of `original`, which errors and profiles name in its place.
  const Node& add_node(const Node& original, const OpDef& def, Attrs attrs = {});
};

}  // namespace gradscope
