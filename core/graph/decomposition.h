#pragma once

#include <span>

#include "core/graph/node.h"

namespace gradscope {

/// The context that an op's decomposition rule is called with. The rule rewrites the op as simpler ops, which the
/// optimiser can then fuse with their neighbours, or drop where nothing needs them. Only the plan changes, not the
/// graph. Every shape is known, and the op's first input is float32 or float64 and not empty.
class Decomposition {
 public:
  /// Identifies a tensor of the run by its slot in the plan.
  using Value = uint32_t;

  Decomposition(const Node& node, std::span<const Value> inputs) : node_(node), inputs_(inputs) {}
  virtual ~Decomposition() = default;

  const Node& node() const { return node_; }
  Value input(size_t index) const { return inputs_[index]; }

  virtual Spec spec(Value value) const = 0;
  virtual Value constant(Tensor tensor) = 0;
  /// Adds an op with default attributes. It must have one output, with the dtype of its first input.
  virtual Value op(std::string_view name, std::initializer_list<Value> operands) = 0;

 private:
  const Node& node_;
  std::span<const Value> inputs_;
};

}  // namespace gradscope
