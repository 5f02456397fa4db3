#include "core/autodiff/flow.h"

#include <algorithm>
#include <unordered_map>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

bool can_have_gradient(DType dtype) { return dtype != DType::boolean && dtype != DType::string; }

bool has_custom_gradient(Output tensor) {
  return tensor.node->custom_gradient && tensor.index < std::ssize(tensor.node->custom_gradient->dys);
}

/// A param gets its value from an operand and, in a loop, from the trip before.
void add_edges_into_param(Output to, size_t position, std::vector<Edge>& edges) {
  const Body* body = to.node->inside;
  if (!param_operand(to)) return;
  const Node& owner = *body->owner;
  const auto add = [&](Output from, const Body* within) {
    edges.push_back(
        {from, to, can_have_gradient(from.dtype()) ? Differentiability::open : Differentiability::blocked, within});
  };
  add(owner.inputs[first_operand(owner) + position], body);
  if (owner.def->control == Control::loop)
    add(owner.bodies[kLoopBody]->results[position], owner.bodies[kLoopBody].get());
}

void add_edges_into_owner(Output to, std::vector<Edge>& edges) {
  const Node& owner = *to.node;
  const auto index = static_cast<size_t>(to.index);
  const Differentiability differentiability =
      can_have_gradient(to.dtype()) ? Differentiability::open : Differentiability::blocked;
  if (owner.def->control == Control::loop) {
    const Body* body = owner.bodies[kLoopBody].get();
    edges.push_back(
        {index < body->params.size() ? body->params[index] : owner.inputs[index], to, differentiability, body});
    edges.push_back({owner.bodies[kLoopCond]->results[0], to, Differentiability::blocked, body});
    return;
  }
  for (const auto& body : owner.bodies) edges.push_back({body->results[index], to, differentiability, body.get()});
  if (owner.def->control == Control::branch)
    edges.push_back({owner.inputs[0], to, Differentiability::blocked, owner.inside});
}

void add_edges_into(Output to, std::vector<Edge>& edges) {
  const Node& node = *to.node;
  if (const auto position = param_position(to)) {
    add_edges_into_param(to, *position, edges);
    return;
  }
  if (!node.bodies.empty() && !has_custom_gradient(to)) {
    add_edges_into_owner(to, edges);
    return;
  }
  const auto add = [&](size_t input) {
    edges.push_back({node.inputs[input], to, differentiability(node, input), node.inside});
  };
  if (!node.custom_gradient && node.def && node.def->production == Production::view && node.outputs.size() > 1 &&
      node.outputs.size() == node.inputs.size()) {
    add(static_cast<size_t>(to.index));
    return;
  }
  for (size_t input = 0; input < node.inputs.size(); ++input) add(input);
  if (is_call(node)) edges.push_back({across_boundary(to), to, Differentiability::blocked, node.inside});
}

/// The edges upstream of the ys, as far as nothing blocks them.
class Upstream {
 public:
  explicit Upstream(const Outputs& ys) : reached_(ys.begin(), ys.end()) {
    for (Outputs waiting = ys; !waiting.empty();) {
      const Output tensor = waiting.back();
      waiting.pop_back();
      size_t next = edges_.size();
      add_edges_into(tensor, edges_);
      for (; next < edges_.size(); ++next) {
        const Edge& edge = edges_[next];
        if (edge.differentiability == Differentiability::blocked) continue;
        users_[edge.from].push_back(edge.to);
        if (reached_.insert(edge.from).second) waiting.push_back(edge.from);
      }
    }
  }

  const std::vector<Edge>& edges() const { return edges_; }

  /// Returns the upstream tensors that are in `waiting` or depend on one that is, by a path that touches none of
  /// `avoided`.
  std::unordered_set<Output> downstream_of(Outputs waiting, const Outputs& avoided = {}) const {
    std::unordered_set<Output> found;
    while (!waiting.empty()) {
      const Output tensor = waiting.back();
      waiting.pop_back();
      if (!reached_.contains(tensor) || std::ranges::count(avoided, tensor) > 0) continue;
      if (!found.insert(tensor).second) continue;
      if (const auto users = users_.find(tensor); users != users_.end()) {
        waiting.insert(waiting.end(), users->second.begin(), users->second.end());
      }
    }
    return found;
  }

 private:
  std::unordered_set<Output> reached_;
  std::vector<Edge> edges_;
  std::unordered_map<Output, Outputs> users_;
};

[[noreturn]] void refuse_missing_rules(const Nodes& nodes) {
  std::vector<std::string> others;
  for (const Node* node : std::span(nodes).subspan(1))
    others.push_back(cat("'", node->shown().name, "' (", node->op, ")"));
  const Node& first = *nodes.front();
  first.refuse(Code::not_found, "No gradient defined for op: ", first.op,
               !first.unsupported.empty() ? cat(" (", first.unsupported, ")") : "",
               others.empty() ? "" : "; nor for " + list_some(others, 30),
               ". Differentiate with respect to a tensor after it, or put a StopGradient on that path");
}

/// Throws if a call with a custom gradient captures a tensor that needs a gradient. The custom gradient covers only the
/// call's operands, so the capture's gradient would be lost.
void refuse_uncovered_captures(const Node& call, const Outputs& xs) {
  const auto end_of_operands = call.inputs.begin() + static_cast<ptrdiff_t>(first_capture(call));
  if (end_of_operands == call.inputs.end()) return;
  const auto carriers =
      Upstream(call.bodies[0]->results).downstream_of(xs, Outputs(call.inputs.begin(), end_of_operands));
  for (auto capture = end_of_operands; capture != call.inputs.end(); ++capture) {
    if (!carriers.contains(*capture)) continue;
    call.refuse(Code::invalid_argument, "it uses '", *capture, "', which needs a gradient, but its custom gradient ",
                "covers only its inputs. List that tensor among them, or put a StopGradient on it");
  }
}

}  // namespace

Differentiability differentiability(const Node& node, size_t input) {
  if (!can_have_gradient(node.inputs[input].dtype())) return Differentiability::blocked;
  if (node.custom_gradient)
    return node.custom_gradient->dxs[input] ? Differentiability::open : Differentiability::blocked;
  if (!gradient_rules_of(node)) return Differentiability::no_rule;
  const OpDef& def = *gradient_rules_of(node);
  if (def.gradient_rules.empty())
    return def.no_gradient_reason.empty() ? Differentiability::no_rule : Differentiability::blocked;
  if (!node.unsupported.empty()) return Differentiability::no_rule;
  if (def.gradient_condition && !def.gradient_condition(node)) return Differentiability::blocked;
  return def.gradient_rules[def.argument_of(node, input)] ? Differentiability::open : Differentiability::blocked;
}

std::vector<Edge> edges_into(Output to) {
  std::vector<Edge> edges;
  add_edges_into(to, edges);
  return edges;
}

Output passes_gradient_to(Output tensor) { return has_custom_gradient(tensor) ? Output() : across_boundary(tensor); }

GradientFlow::GradientFlow(const Outputs& ys, const Outputs& xs) {
  const Upstream upstream(ys);
  carriers_ = upstream.downstream_of(xs);
  Nodes without_rule;
  std::unordered_set<const Node*> listed;
  for (const Edge& edge : upstream.edges()) {
    if (edge.differentiability == Differentiability::no_rule && carries(edge.from) &&
        listed.insert(edge.to.node).second) {
      without_rule.push_back(edge.to.node);
    }
    const Node& node = *edge.to.node;
    if (node.custom_gradient && is_call(node) && listed.insert(&node).second) refuse_uncovered_captures(node, xs);
    if (edge.differentiability != Differentiability::open || !carries(edge.from)) continue;
    for (const Body* body = edge.within; body && !is_within(edge.from.node->inside, body) && !body->is_open;
         body = body->parent) {
      entering_[body->owner].insert(edge.from);
    }
  }
  if (!without_rule.empty()) refuse_missing_rules(without_rule);
}

bool GradientFlow::carries(const Node& node, size_t input) const {
  if (!node.bodies.empty() && !node.custom_gradient) {
    const auto found = entering_.find(&node);
    return input >= first_operand(node) && found != entering_.end() && found->second.contains(node.inputs[input]);
  }
  return carries(node.inputs[input]) && differentiability(node, input) == Differentiability::open;
}

}  // namespace gradscope
