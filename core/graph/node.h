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
  /// For a handle: the variable's value, or a list's items.
  DType held_dtype = DType::unknown;
  Shape held_shape = Shape::unknown();

  bool operator==(const Spec&) const = default;
};

Spec spec_of(const Tensor& tensor);

/// One result of a node. The default one is "none", false in a condition.
struct Output {
  const Node* node = nullptr;
  int index = 0;

  explicit operator bool() const { return node != nullptr; }
  const Spec& spec() const;
  DType dtype() const { return spec().dtype; }
  const Shape& shape() const { return spec().shape; }
  /// `node:index`.
  std::string name() const;
  /// The tensor to show to users in its place; see `Node::shown`.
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
  /// The function of a file that it is a copy of; empty if it was built.
  std::string function;
  /// What its nodes are named under.
  std::string path;
  /// Whether nodes may still be added. Until the body is closed it has no owner.
  bool is_open = true;
  const Node* owner = nullptr;
  const Body* parent = nullptr;
  /// Outputs of `_Arg` nodes, bound in order to the owner's operands.
  Outputs params;
  Nodes nodes;
  Outputs results;
  /// Nodes that run with the body even if no result needs them.
  Nodes effects;

  /// Whether it is the finished body of a call. Its nodes then count as part of the graph around the call.
  bool is_call() const { return !is_open && role == "f"; }
};

/// A gradient rule given as nodes. Each gradient that passes the node gets a copy of them.
struct CustomGradient {
  std::shared_ptr<Body> body;
  /// The params of the body that stand for the gradients of the node's outputs. Any further outputs of a call are inner
  /// tensors that an export gave out, and the ordinary rules apply to them.
  Outputs dys;
  /// The forward values that the body uses: what it calls each one, and which tensor that is for this node.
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
/// A node may be a replacement, which runs in the place of an original that cannot or should not run itself. Users
/// only ever see the original, so errors, traces and findings name `shown()`. The importer replaces TensorFlow 1's
/// loops and branches in this way, and the optimiser replaces an op by simpler ones.
struct Provenance {
  /// For a gradient node, the forward node that it was made for.
  const Node* origin = nullptr;
  /// For a gradient node, the tensor whose gradient it helps to compute.
  Output derivative_of;

  /// Null unless the node was read from a file.
  std::unique_ptr<FileDetails> file;
  /// Why a node from a file can be neither run nor differentiated. Empty if it can.
  std::string unsupported;

  /// For a replacement, the node that it runs in the place of.
  const Node* replaces = nullptr;
  /// Whether a replacement inside a loop or branch runs in this node's place.
  bool is_replaced = false;
};

struct Node : Provenance {
  const Graph* graph = nullptr;
  /// Grows with the order of creation, and is never reused within a graph.
  uint32_t id = 0;
  std::string name;
  std::string op;
  /// Null for an op that the registry lacks.
  const OpDef* def = nullptr;
  Outputs inputs;
  Nodes control_inputs;
  std::vector<Spec> outputs;
  /// Those given and those that follow from the inputs. Defaults stay in `def`.
  Attrs attrs;
  std::string device;
  std::string assigned_device;

  /// The body that the node lies in; null at the top level.
  const Body* inside = nullptr;
  std::vector<std::shared_ptr<Body>> bodies;
  /// For each output of an owner of bodies, the input that it is known to be, unchanged.
  std::vector<std::optional<size_t>> passed_inputs;
  /// Takes the place of the op's gradient rules, and of those of the nodes in its bodies.
  std::unique_ptr<CustomGradient> custom_gradient;

  /// Whether running it changes a variable, and whether an edge orders it after a node that does.
  bool writes = false;
  bool follows_write = false;

  /// Whether a shape or gradient rule has relied on this constant's value. It then cannot be fed.
  mutable bool value_is_relied_on = false;

  /// The node to name in errors and traces: the original of a replacement, or else this one.
  const Node& shown() const { return replaces ? *replaces : *this; }
  /// Whether this is a loop or branch that replaces several nodes of a file. Users cannot name its outputs.
  bool is_hidden_owner() const { return replaces && !bodies.empty(); }
  /// For a node of a file that passes on the results of a hidden owner, that owner. Null for any other node.
  const Node* hidden_source() const;
  /// Whether it lies in a finished body.
  bool is_enclosed() const { return inside && !inside->is_open; }
  /// Its name without the path of the body that it lies in.
  std::string_view local_name() const;

  Output output(int index = 0) const;
  Outputs all_outputs() const;
  /// As in a GraphDef: `a`, `a:1`, then `^a`.
  std::vector<std::string> input_names() const;

  /// The attribute or its default; null if there is neither.
  const Attr* find_attr(std::string_view key) const;
  template <class T>
  const T& attr(std::string_view key) const {
    const Attr* found = find_attr(key);
    const T* value = found ? found->get_if<T>() : nullptr;
    if (!value) refuse_attr(key);
    return *value;
  }
  /// The named attributes, for a gradient rule to hand on.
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

/// What the gradient of a tensor looks like: the tensor itself, or for a variable's handle, the variable.
Spec gradient_spec(Output tensor);

/// The value of a constant, or null for any other tensor. After this call the constant can no longer be fed, since what
/// is built on its value would then be wrong.
const Tensor* constant_value(Output output);

}  // namespace gradscope

template <>
struct std::hash<gradscope::Output> {
  size_t operator()(const gradscope::Output& output) const noexcept {
    return std::hash<const void*>()(output.node) + static_cast<size_t>(output.index);
  }
};
