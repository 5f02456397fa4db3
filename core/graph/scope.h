#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/base/value.h"
#include "core/graph/graph.h"

namespace gradscope {

class SharedNodes;
struct CompositeScopes;

/// What a builder takes for an argument: a tensor of the graph, a value to make a constant of, or a list of tensors.
class Input {
 public:
  Input(Output output);
  Input(const Outputs& list);
  Input(Value value);
  Input(Tensor tensor);
  Input(double number);
  Input(int number);
  Input(int64_t number);
  Input(bool truth);
  Input(const char* text);
  Input(const Dims& numbers);
  Input(const Input& other);
  Input& operator=(const Input& other);
  ~Input();

  const Outputs& outputs() const { return outputs_; }
  const std::optional<Value>& value() const { return value_; }

 private:
  Outputs outputs_;
  std::optional<Value> value_;
};

/// A lightweight Input for use as a parameter. It borrows what it is made from, as a `string_view` does, so do not keep
/// one. It has no destructor, so calls of builders need no clean-up code, which keeps the wasm small.
class Operand {
 public:
  Operand(const Input& input) : Operand(&input) {}
  Operand(const Output& output) : Operand(&output) {}
  Operand(const Outputs& list) : Operand(&list) {}
  Operand(const Value& value) : Operand(&value) {}
  Operand(const Tensor& tensor) : Operand(&tensor) {}
  Operand(const double& number) : Operand(&number) {}
  Operand(const int& number) : Operand(&number) {}
  Operand(const int64_t& number) : Operand(&number) {}
  Operand(const bool& truth) : Operand(&truth) {}
  Operand(const Dims& numbers) : Operand(&numbers) {}
  Operand(const char* text)
      : source_(text), convert_([](const void* source) { return Input(static_cast<const char*>(source)); }) {}

  Input to_input() const { return convert_(source_); }

 private:
  template <class T>
  explicit Operand(const T* source)
      : source_(source), convert_([](const void* erased) { return Input(*static_cast<const T*>(erased)); }) {}

  const void* source_;
  Input (*convert_)(const void*);
};

using Operands = std::initializer_list<Operand>;

/// Says where new nodes go, and under what name. A scope is immutable: each `with_…` returns a new one.
///
///     Scope layer = graph.root().sub_scope("layer");
///     ops::square(layer, x);                    // layer/Square
///     ops::square(layer, x);                    // layer/Square_1
///     ops::square(layer.with_op_name("y"), x);  // layer/y
class Scope {
 public:
  explicit Scope(Graph& graph);
  Scope(const Scope& other);
  Scope& operator=(const Scope& other);
  ~Scope();

  Graph& graph() const { return *graph_; }
  const std::string& path() const { return path_; }
  const Nodes& control_dependencies() const { return control_dependencies_; }

  /// Reserves and returns the full name that an op of type `base` would get here.
  std::string unique_name(std::string_view base) const;

  /// Returns a scope one level down, or at the same path if `name` is empty. Either way a pending op name is dropped.
  Scope sub_scope(std::string_view name) const;
  Scope with_op_name(std::string_view name) const;
  Scope with_control_dependencies(const Nodes& nodes) const;
  Scope with_no_control_dependencies() const;
  Scope with_device(std::string_view device) const;
  Scope with_assigned_device(std::string_view device) const;
  Scope with_xla_cluster(std::string_view cluster) const;
  Scope with_kernel_label(std::string_view label) const;
  Scope colocate_with(const Node& node) const;
  Scope clear_colocation() const;
  /// Returns the scopes for an op that is made of several nodes. `child` is a sub-scope for the parts, and `last` names
  /// one node, the result, with the sub-scope's own path.
  CompositeScopes composite_op_scopes(std::string_view name) const;

  /// Adds a node. A list among `inputs` gives one input per tensor. A value becomes a constant, and a literal takes the
  /// dtype that the op needs.
  const Node& add_op(std::string_view op, std::span<const Input> inputs = {}, const Attrs& attrs = kNoAttrs) const;
  const Node& add_op(std::string_view op, Operands operands, const Attrs& attrs = kNoAttrs) const;
  /// Adds a constant. Without a `dtype`, a literal of numbers becomes float32.
  Output constant(const Value& value, DType dtype = DType::unknown) const;
  /// Returns the tensor for an input. A value becomes a constant, which has `dtype` if it is a literal of numbers.
  Output to_output(const Input& input, DType dtype) const;

  // The members below are for the parts of the library that build nodes.

  /// Returns a scope at a path that the caller has reserved.
  Scope at_path(std::string path) const;
  /// Returns a scope inside a body that is being built. Control dependencies stay with the body's owner.
  Scope inside(const Body& body) const;
  const Body* body() const { return body_.get(); }
  /// Refuses a scope whose body is finished.
  void check_open() const;
  /// Returns a scope that passes every input through `substitute`, and then through this scope's own substitutions.
  /// That is how a backward pass gets at the values inside a forward body.
  Scope substituting(std::function<Output(Output)> substitute) const;
  /// Returns the tensor that a new node here would take for `tensor`, after substitution. Refuses one that is hidden in
  /// a loop or branch.
  Output visible(Output tensor) const;
  /// Names and places a node that is complete already, without checking it against its op.
  Node& add_unchecked(Node node, std::string_view base_name) const;
  /// Returns a scope that reuses a node which it has made, instead of adding an equal one; see Backward.
  Scope sharing_nodes() const;
  /// Returns a scope that marks new nodes as gradient nodes of `origin`, and puts them on its device.
  Scope for_gradient(const Node& origin, Output derivative_of) const;

 private:
  Scope for_literals() const;
  Outputs resolve(const OpDef& def, std::span<const Input> inputs, const Attrs& attrs) const;
  const Node& add_resolved(std::string_view op, Outputs inputs, const Attrs& attrs) const;
  void make_reads_explicit(const OpDef& def, Outputs& inputs, const Nodes& control_inputs) const;
  void place(Node& node, std::string_view base_name) const;
  std::string take_name(std::string_view base) const;

  Graph* graph_;
  std::string path_;
  std::string op_name_;
  /// This is set only on a composite's `last` scope, which may name just one node. Naming the node reserves this token
  /// in the name table, so a second use is refused, and a failed call releases the token.
  std::string single_use_;
  Nodes control_dependencies_;
  std::string device_;
  std::string assigned_device_;
  /// The attributes that place new nodes: `_class`, `_kernel` and `_XlaCluster`.
  Attrs placement_;
  std::shared_ptr<Body> body_;
  std::shared_ptr<const std::function<Output(Output)>> substitute_;
  std::shared_ptr<SharedNodes> shared_;
  const Node* origin_ = nullptr;
  Output derivative_of_;
};

struct CompositeScopes {
  Scope child;
  Scope last;
};

}  // namespace gradscope
