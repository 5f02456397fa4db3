#pragma once

#include <functional>
#include <optional>

#include "core/graph/scope.h"

// Building, and asking about, the nodes that own bodies: calls, branches and loops. Such a node's inputs are its
// operands, which its bodies' params stand for, and then the outside tensors that its bodies use: its captures.
// A branch has its predicate before both. A loop has an output per input, and hands its captures through.
namespace gradscope {

/// Collects the nodes of one body.
class BodyBuilder {
 public:
  /// The nodes are named under `path`, which the caller has taken.
  BodyBuilder(const Scope& around, std::string role, std::string path);
  BodyBuilder(const BodyBuilder&) = delete;
  BodyBuilder& operator=(const BodyBuilder&) = delete;
  ~BodyBuilder() { body_->is_open = false; }

  const Scope& scope() const { return scope_; }
  Body& body() { return *body_; }
  Output add_param(const Spec& spec, std::string_view name = "arg");
  /// Every write and assertion in the body becomes one of its effects.
  std::shared_ptr<Body> finish(const Outputs& results);

 private:
  std::shared_ptr<Body> body_;
  Scope scope_;
};

using Bodies = std::vector<std::shared_ptr<Body>>;

/// The positions in `Node::bodies`.
inline constexpr size_t kThen = 0;
inline constexpr size_t kElse = 1;
inline constexpr size_t kLoopCond = 0;
inline constexpr size_t kLoopBody = 1;

/// Adds the owner of finished bodies. `operands` start with a branch's predicate.
const Node& add_owner(const Scope& scope, std::string_view op, Outputs operands, Bodies bodies);
/// Gives a node, whose inputs are complete, its bodies and the outputs that follow from them.
void attach_bodies(Node& owner, Bodies bodies);

/// What is true of a tensor that may be either of two. Their dtypes are the same.
Spec relax(const Spec& a, const Spec& b);

/// Builds a loop's bodies for params like `specs`. If a trip can make a loop variable unlike its spec, takes them back
/// and builds them again with less assumed.
Bodies build_loop_bodies(Graph& graph, std::vector<Spec> specs,
                         const std::function<Bodies(const std::vector<Spec>&)>& build);

/// The position of the owner's input that a body's first param stands for.
size_t first_operand(const Node& owner);
size_t first_capture(const Node& owner);
/// Which of its body's params a tensor is, if it is one.
std::optional<size_t> param_position(Output tensor);

/// The input that an output is known to be, unchanged: through an Identity, a call, or a loop that leaves it alone.
std::optional<size_t> passed_input(Output output);
/// Follows `passed_input` as far back as it goes.
Output passed_source(Output tensor);
/// The tensor that a handle comes from, looking out through every body around it.
Output handle_source(Output handle);

/// Whether the node takes this input as a variable rather than as a value.
bool takes_variable(const Node& node, size_t input);
/// Whether the node, or something in its bodies, writes the variable that is this input.
bool writes_input(const Node& node, size_t input);
/// Whether a run holds this tensor as a variable's handle, as it does for both kinds of variable.
bool is_variable(Output tensor);

/// Whether `body` is `around`, or lies inside it. Null stands for the top level.
bool is_within(const Body* body, const Body* around);

}  // namespace gradscope
