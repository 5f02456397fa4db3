#pragma once

#include <functional>
#include <optional>

#include "core/graph/scope.h"

// This file builds and inspects owners, which are the nodes that have bodies: calls, branches and loops. An owner's
// inputs are its operands, which are bound to the params of its bodies, and then its captures, which are the outside
// tensors that its bodies use. A branch has its predicate before both. A loop has one output for each input, and passes
// its captures through.
//
// A call hides nothing: each tensor in it has one value per run, so any node around the call may use it. A tensor in a
// branch or loop has a value for each time that its body runs. From outside it can only be reached through a
// `_SavedValues` node, which gives those values as a list. Each further branch or loop around it adds a level of lists.
namespace gradscope {

/// Collects the nodes of one body.
class BodyBuilder {
 public:
  /// The body's nodes are named under `path`, which the caller must have reserved.
  BodyBuilder(const Scope& around, std::string role, std::string path);
  BodyBuilder(const BodyBuilder&) = delete;
  BodyBuilder& operator=(const BodyBuilder&) = delete;
  ~BodyBuilder() { body_->is_open = false; }

  const Scope& scope() const { return scope_; }
  Body& body() { return *body_; }
  /// Adds a param to the body. With `is_ref`, the param is a VariableV2 itself, rather than its value.
  Output add_param(const Spec& spec, std::string_view name = "arg", bool is_ref = false);
  /// Closes the body with these results. Every write and assertion in the body becomes one of its effects.
  std::shared_ptr<Body> finish(const Outputs& results);

 private:
  std::shared_ptr<Body> body_;
  Scope scope_;
};

using Bodies = std::vector<std::shared_ptr<Body>>;

/// The positions in `Node::bodies` of the bodies of a branch and of a loop.
inline constexpr size_t kThen = 0;
inline constexpr size_t kElse = 1;
inline constexpr size_t kLoopCond = 0;
inline constexpr size_t kLoopBody = 1;

/// Adds the owner of finished bodies. `operands` start with a branch's predicate.
const Node& add_owner(const Scope& scope, std::string_view op, Outputs operands, Bodies bodies);
/// Gives a node, whose inputs are complete, its bodies and the outputs that follow from them.
void attach_bodies(Node& owner, Bodies bodies);

/// Returns what is known of a tensor that may be like either `a` or `b`. The two must have the same dtype.
Spec relax(const Spec& a, const Spec& b);

/// These return the positions, among the owner's inputs, of its first operand and of its first capture.
size_t first_operand(const Node& owner);
size_t first_capture(const Node& owner);
/// Returns the tensor's position among its body's params, or nothing if it is not a param.
std::optional<size_t> param_position(Output tensor);

/// For a param of a finished body, returns the owner's input that it is bound to. Returns none for any other tensor.
Output param_operand(Output tensor);
/// Returns the outside tensors that the nodes and results of these bodies use, in order of first use.
Outputs captures_of(const Bodies& bodies);

/// Whether `body` is `around`, or lies inside it. Null stands for the top level.
bool is_within(const Body* body, const Body* around);
/// Goes outwards from `body`, and returns the first body that is not a finished call, or null for the top level.
const Body* skip_calls(const Body* body);
bool is_call(const Node& node);
/// Whether a branch is a Case, where an index picks one of many sides. The sides' roles are `branch0`, `branch1`, …
bool is_case(const Node& owner);
/// Returns the outermost branch or loop that hides `node` from `body`, or `node` itself if nothing hides it.
const Node& producer_seen_from(const Body* body, const Node& node);

/// Returns the tensor's spec, or the spec of the list of its values if a branch or loop hides it from `body`.
Spec spec_seen_from(const Body* body, Output tensor);
/// Adds a `_SavedValues` node for a tensor that is hidden from the scope. The node goes beside the branch or loop.
Output saved_values(const Scope& scope, Output hidden);
bool is_saved_values(const Node& node);
/// Steps across the boundary of a body. For a call's output, returns the result inside the call; for a call's param,
/// the operand outside; and for a `_SavedValues` node, the saved tensor. Returns none for any other tensor.
Output across_boundary(Output tensor);

/// Returns the tensor that this one merely passes on, with the same value and the same gradient, or none. An Identity
/// passes a tensor on, and so does a call, branch or loop that leaves it unchanged.
Output passed_from(Output tensor);
/// Follows `passed_from` as far back as it goes.
Output passed_source(Output tensor);

}  // namespace gradscope
