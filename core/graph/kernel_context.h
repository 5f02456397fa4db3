#pragma once

#include <span>

#include "core/base/variable.h"
#include "core/graph/node.h"

namespace gradscope {

/// The context that a kernel is called with. The inputs have passed the shape rule, and the outputs are allocated,
/// uninitialised, with the shapes that the rule gave. A kernel is called for empty tensors too.
class KernelContext {
 public:
  KernelContext(const Node& node, std::span<Tensor> inputs, std::span<Tensor> outputs, uint64_t* draws,
                std::span<const Dims> input_strides = {})
      : node_(node), inputs_(inputs), outputs_(outputs), draws_(draws), input_strides_(input_strides) {}

  const Node& node() const { return node_; }
  template <class T>
  const T& attr(std::string_view name) const {
    return node_.attr<T>(name);
  }

  std::span<const Tensor> inputs() const { return inputs_; }
  const Tensor& input(size_t index) const { return inputs_[index]; }
  /// For an input that the op `takes_strided`, returns how far apart its elements lie along each axis. The list is
  /// empty if the input is row-major.
  std::span<const int64_t> input_strides(size_t index) const {
    return input_strides_.empty() ? std::span<const int64_t>() : input_strides_[index];
  }
  /// Moves an input out of the context. The tensor is unshared if nothing after this node needs it.
  Tensor take_input(size_t index) { return std::move(inputs_[index]); }
  /// Returns the variable behind a `resource` or `ref` input.
  Variable& variable(size_t index) const { return Variable::of(inputs_[index]); }

  std::span<Tensor> outputs() { return outputs_; }
  Tensor& output(size_t index = 0) { return outputs_[index]; }
  /// Makes output 0 a copy of an input, which costs nothing if the op `overwrites` it and got its buffer.
  Tensor& output_from(size_t input);

  /// For a random op, returns the counter of how much of its stream the node has used in this session.
  uint64_t& draws() { return *draws_; }

 private:
  const Node& node_;
  std::span<Tensor> inputs_;
  std::span<Tensor> outputs_;
  uint64_t* draws_;
  std::span<const Dims> input_strides_;
};

}  // namespace gradscope
