#pragma once

#include <optional>
#include <span>

#include "core/graph/node.h"

namespace gradscope {

/// The context that a shape rule is called with. The same rule runs when the node is built, with whatever is known
/// then, and before the kernel, with every shape and value known. So it is the op's one validator: a kernel may trust
/// it, and it must give fully known shapes when it is given everything.
class ShapeContext {
 public:
  /// `values` is empty at build time; later it has an entry per input, null where the value is not known yet.
  ShapeContext(const Node& node, std::span<const Spec> inputs, std::span<const Tensor* const> values,
               std::span<Spec> outputs)
      : node_(node), inputs_(inputs), values_(values), outputs_(outputs) {}

  const Node& node() const { return node_; }
  template <class T>
  const T& attr(std::string_view name) const {
    return node_.attr<T>(name);
  }
  /// Whether the node is being built, so that any of its outputs may yet be fed.
  bool is_building() const { return values_.empty(); }
  size_t input_count() const { return inputs_.size(); }
  size_t output_count() const { return outputs_.size(); }

  const Spec& spec(size_t input) const { return inputs_[input]; }
  const Shape& shape(size_t input) const { return inputs_[input].shape; }
  /// Returns the shape of what a handle holds, or else of the input itself. So it suits a resource and a VariableV2.
  const Shape& held_shape(size_t input) const;
  /// Returns the input's shape, and refuses an input that cannot have this rank.
  Shape with_rank(size_t input, int64_t rank) const;
  /// Returns the input's shape, and refuses an input that is known to have fewer axes.
  const Shape& with_rank_at_least(size_t input, int64_t rank) const;
  /// Returns the input's name in the op's signature, for messages.
  std::string_view input_name(size_t input) const;

  /// Returns the input's value, or null if it is not known yet. Ask only if the output's shape depends on the value.
  const Tensor* value(size_t input);
  /// Like `value`, these return the elements of an integer input, or its only element.
  std::optional<Dims> integers(size_t input);
  std::optional<int64_t> integer(size_t input);
  /// Reads an integer vector as a shape, with as many of its sizes as are known. Negative sizes are refused, except
  /// that with `allow_wildcard` a -1 is left as unknown.
  Shape sizes(size_t input, bool allow_wildcard = false);

  void set_shape(const Shape& shape) { set_shape(0, shape); }
  void set_shape(size_t output, const Shape& shape) { outputs_[output].shape = shape; }
  /// Returns an output's spec, so that a rule can say what a handle holds. The dtype is already set from the signature.
  Spec& output(size_t index) { return outputs_[index]; }

  /// Whether the rule asked for a value, and whether it had to do without one.
  bool read_values() const { return read_values_; }
  bool missed_values() const { return missed_values_; }

 private:
  const Node& node_;
  std::span<const Spec> inputs_;
  std::span<const Tensor* const> values_;
  std::span<Spec> outputs_;
  bool read_values_ = false;
  bool missed_values_ = false;
};

/// The rule of an op whose output has the shape of its first input.
void same_shape(ShapeContext& c);
/// The rule of an op whose inputs all broadcast together.
void broadcast_shape(ShapeContext& c);
/// The rule of an op whose inputs all have the output's shape.
void merged_shape(ShapeContext& c);

}  // namespace gradscope
