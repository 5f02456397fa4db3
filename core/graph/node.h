#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "core/graph/attr.h"

namespace gradscope {

class Graph;
struct Node;
struct OpDef;

/// What is known of a tensor before it exists.
struct Spec {
  DType dtype = DType::unknown;
  Shape shape = Shape::unknown();
  /// For a handle, these describe the variable's value or the list's items.
  DType held_dtype = DType::unknown;
  Shape held_shape = Shape::unknown();

  bool operator==(const Spec&) const = default;
};

Spec spec_of(const Tensor& tensor);

/// Refers to one result of a node, and so to a tensor of the graph. A default Output is "none", false in a condition.
struct Output {
  const Node* node = nullptr;
  int index = 0;

  explicit operator bool() const { return node != nullptr; }
  const Spec& spec() const;
  DType dtype() const { return spec().dtype; }
  const Shape& shape() const { return spec().shape; }
  /// Returns the name `node:index`.
  std::string name() const;
  /// Returns the tensor to show to users, which differs from this one only for a replacement; see `Node::shown`.
  Output shown() const;

  auto operator<=>(const Output&) const = default;
};

using Outputs = std::vector<Output>;
using Nodes = std::vector<const Node*>;

void append_to(std::string& text, Output output);

/// A sub-graph that a node owns: a function, a branch, a loop's condition or body, or a custom gradient.
/// Its nodes may use tensors from around it.
struct Body : std::enable_shared_from_this<Body> {
  /// The attribute that would name it in a GraphDef (`f`, `then_branch`, `else_branch`, `cond`, `body`), or `gradient`.
  std::string role;
  /// The name of the file's function that the body is a copy of. It is empty if the body was not imported.
  std::string function;
  /// The path that the body's nodes are named under.
  std::string path;
  /// Whether nodes may still be added. Until the body is closed it has no owner.
  bool is_open = true;
  const Node* owner = nullptr;
  const Body* parent = nullptr;
  /// The params are outputs of `_Arg` nodes, and are bound in order to the owner's operands.
  Outputs params;
  Nodes nodes;
  Outputs results;
  /// The nodes that run with the body even if no result needs them, such as writes and assertions.
  Nodes effects;

  /// Whether it is the finished body of a call. Its nodes then count as part of the graph around the call.
  bool is_call() const { return !is_open && role == "f"; }
};

/// A gradient rule given as nodes. Each gradient that passes the node gets a copy of them.
struct CustomGradient {
  std::shared_ptr<Body> body;
  /// The params of the body that receive the gradients of the node's outputs. A call may have further outputs, which an
  /// export added to expose inner tensors; the ordinary rules apply to those outputs.
  Outputs dys;
  /// The forward values that the body uses. Where the body refers to `capture_names[i]`, this node supplies
  /// `captures[i]`.
  Outputs capture_names;
  Outputs captures;
  /// For each input of the node, the tensor of the body that is its gradient, or none.
  Outputs dxs;
};

/// What a node from a file has beyond what the core understands.
struct FileDetails {
  /// The inputs as the file spells them.
  std::vector<std::string> inputs;
  /// The serialised fields of the NodeDef that the core has no use for.
  std::string extra;
  /// How a function spells the outputs of an op that the registry lacks, as in `values:0`.
  std::vector<std::string> output_names;
};

/// Where a node came from: a gradient rule, a file, or another node. All of it is empty for a node that a user built.
///
/// A node may be a replacement, which runs in the place of an original that cannot or should not run itself. Users only
/// ever see the original, so errors, traces and findings name `shown()`. The importer replaces the loops and branches
/// that a file spells with Switch and Merge nodes, and the optimiser replaces an op by simpler ones.
struct Provenance {
  /// For a gradient node, the forward node that it was made for.
  const Node* origin = nullptr;
  /// For a gradient node, the tensor whose gradient it helps to compute.
  Output derivative_of;

  /// The details that only a file has. It is null unless the node was read from a file.
  std::unique_ptr<FileDetails> file;
  /// Why a node from a file can be neither run nor differentiated. Empty if it can.
  std::string unsupported;

  /// For a replacement, the node that it runs in the place of.
  const Node* replaces = nullptr;
  /// Whether a replacement inside a loop or branch runs in this node's place.
  bool is_replaced = false;
};

/// One use of an op in a graph. A node takes outputs of other nodes as its inputs, has attributes that configure the
/// op, and gives any number of outputs. It holds no values, only what is known of their dtypes and shapes: a Session
/// computes the values. A call, branch or loop is a node that owns bodies, which hold further nodes.
///
/// The Graph owns its nodes and never moves them, so the rest of the library refers to a node by its address.
struct Node : Provenance {
  const Graph* graph = nullptr;
  /// Ids grow with the order of creation, and are never reused within a graph.
  uint32_t id = 0;
  std::string name;
  std::string op;
  /// The definition of the op, or null if the registry lacks the op.
  const OpDef* def = nullptr;
  Outputs inputs;
  /// The nodes that must run before this one, although it takes no value from them.
  Nodes control_inputs;
  std::vector<Spec> outputs;
  /// The attributes that were given, and the ones that follow from the inputs. Default values stay in `def`.
  Attrs attrs;
  std::string device;
  std::string assigned_device;

  /// The body that the node lies in, or null at the top level.
  const Body* inside = nullptr;
  std::vector<std::shared_ptr<Body>> bodies;
  /// For each output of a node with bodies, the position of the input that it passes on unchanged, if there is one.
  std::vector<std::optional<size_t>> passed_inputs;
  /// If set, this is used instead of the gradient rules of the op, and of the nodes in its bodies.
  std::unique_ptr<CustomGradient> custom_gradient;

  /// Whether running the node, or a node in its bodies, changes a variable.
  bool writes = false;
  /// Whether a chain of data or control edges orders the node after a node that `writes`.
  bool follows_write = false;

  /// Whether a shape or gradient rule has relied on this node's value. The node then cannot be fed.
  mutable bool value_is_relied_on = false;

  /// Returns the node to name in errors and traces: the original of a replacement, or else this node.
  const Node& shown() const { return replaces ? *replaces : *this; }
  /// Whether this is a loop or branch that replaces several nodes of a file. Users cannot name its outputs.
  bool is_hidden_owner() const { return replaces && !bodies.empty(); }
  /// For a file's node that passes on the results of a hidden owner, returns that owner. Returns null for other nodes.
  const Node* hidden_owner() const;
  /// Whether the node lies in a finished body.
  bool is_enclosed() const { return inside && !inside->is_open; }
  /// Returns the node's name without the path of the body that it lies in.
  std::string_view local_name() const;

  Output output(int index = 0) const;
  Outputs all_outputs() const;
  /// Returns the inputs as a GraphDef spells them: `a` or `a:1` for data, and then `^a` for control.
  std::vector<std::string> input_names() const;

  /// Returns the attribute or its default, or null if there is neither.
  const Attr* find_attr(std::string_view key) const;
  template <class T>
  const T& attr(std::string_view key) const {
    const Attr* found = find_attr(key);
    const T* value = found ? found->get_if<T>() : nullptr;
    if (!value) refuse_attr(key);
    return *value;
  }
  /// Copies the named attributes, so that a gradient rule can give them to the nodes that it makes.
  Attrs copy_attrs(std::initializer_list<std::string_view> keys) const;

  /// Throws an error that names this node.
  template <class... Pieces>
  [[noreturn]] void refuse(Code code, const Pieces&... message) const {
    throw_blamed(code, {message...});
  }

 private:
  [[noreturn]] void refuse_attr(std::string_view key) const;
  [[noreturn]] void throw_blamed(Code code, std::initializer_list<MessagePart> message) const;
};

inline const Spec& Output::spec() const { return node->outputs[static_cast<size_t>(index)]; }

/// Returns the spec of a tensor's gradient. It is the tensor's own spec or, for a variable's handle, the variable's.
Spec gradient_spec(Output tensor);

/// Returns the value of a constant, or null for any other tensor. After this call the constant can no longer be fed,
/// since what is built on its value would then be wrong.
const Tensor* constant_value(Output output);

}  // namespace gradscope

template <>
struct std::hash<gradscope::Output> {
  size_t operator()(const gradscope::Output& output) const noexcept {
    return std::hash<const void*>()(output.node) + static_cast<size_t>(output.index);
  }
};
