#include "core/runtime/prune.h"

#include <algorithm>
#include <map>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

[[noreturn]] void refuse_unsupported(const Nodes& nodes) {
  std::vector<std::string> others;
  for (const Node* node : std::span(nodes).subspan(1))
    others.push_back(cat("'", node->shown().name, "' (", node->op, ")"));
  nodes[0]->refuse(Code::unimplemented, "it cannot run: ", nodes[0]->unsupported,
                   others.empty() ? "" : ". Nor can " + list_some(others, 30),
                   ". Feed the outputs of such nodes, or fetch tensors that do not need them");
}

[[noreturn]] void refuse_unfed(const Nodes& placeholders) {
  std::vector<std::string> others;
  for (const Node* node : std::span(placeholders).subspan(1)) others.push_back(cat("'", node->name, "'"));
  const Spec& spec = placeholders[0]->outputs[0];
  placeholders[0]->refuse(Code::invalid_argument, "it has no value; feed it a ", spec.dtype, " tensor",
                          spec.shape.has_rank() ? cat(" of shape ", spec.shape) : "",
                          others.empty() ? "" : ". Also feed " + list_some(others, 30));
}

/// Returns a key that sorts nodes by creation. A node in a call sorts where the call itself was created.
std::vector<uint32_t> creation_order(const Node& node) {
  std::vector<uint32_t> ids{node.id};
  for (const Body* body = node.inside; body && body->is_call(); body = body->parent) ids.push_back(body->owner->id);
  std::ranges::reverse(ids);
  return ids;
}

}  // namespace

bool is_write(const Node& node) { return node.writes && !is_call(node); }

PrunedGraph::PrunedGraph(const Request& request)
    : body_(request.body),
      computes_unused_(request.computes_unused),
      given_(request.inputs.begin(), request.inputs.end()) {
  for (const Output input : request.inputs) {
    for (const Body* body = input.node->inside; body && body->is_call(); body = body->parent) fed_calls_.insert(body);
  }
  sort(find_needed(request));
}

Outputs PrunedGraph::inputs(const Node& node) const {
  if (node.outputs.empty() ? !is_call(node) : !across_boundary(node.output())) return node.inputs;
  Outputs sources;
  for (const Output output : node.all_outputs()) {
    if (!is_call(node) || is_used(output)) sources.push_back(across_boundary(output));
  }
  return sources;
}

void PrunedGraph::add_control_dependencies(const Nodes& controls, Nodes& nodes) const {
  const auto is_given = [&](Output output) { return given_.contains(output); };
  for (const Node* control : controls) {
    const bool is_fed =
        !control->outputs.empty() && is_given({control, 0}) && std::ranges::all_of(control->all_outputs(), is_given);
    if (skip_calls(control->inside) == body_ && !is_fed) nodes.push_back(control);
  }
}

/// Makes the first nodes in a call wait for what the call waits for: its control inputs, and the operands that come
/// after a write. In a trace they wait for every operand, so that a call which cannot finish is left out whole.
void PrunedGraph::add_call_dependencies(const Body* body, Nodes& nodes) const {
  for (; body && body->is_call(); body = body->parent) {
    if (std::ranges::any_of(nodes, [&](const Node* other) { return is_within(other->inside, body); })) return;
    add_control_dependencies(body->owner->control_inputs, nodes);
    const bool waits_for_all = computes_unused_ && !fed_calls_.contains(body);
    for (const Output operand : body->owner->inputs) {
      const bool is_ordered = waits_for_all || operand.node->writes || operand.node->follows_write;
      if (is_ordered && !given_.contains(operand)) nodes.push_back(operand.node);
    }
  }
}

Nodes PrunedGraph::dependencies(const Node& node) const {
  Nodes nodes;
  for (const Output input : inputs(node)) {
    if (!given_.contains(input)) nodes.push_back(&producer_seen_from(body_, *input.node));
  }
  add_control_dependencies(node.control_inputs, nodes);
  if (is_call(node)) add_control_dependencies(node.bodies[0]->effects, nodes);
  add_call_dependencies(is_call(node) ? node.bodies[0].get() : node.inside, nodes);
  return nodes;
}

Nodes PrunedGraph::find_needed(const Request& request) {
  Nodes needed;
  std::unordered_set<const Node*> seen;
  const auto need_node = [&](const Node* node) {
    if (seen.insert(node).second) needed.push_back(node);
  };
  const auto need_tensor = [&](Output tensor) {
    while (!given_.contains(tensor)) {
      const Node& producer = producer_seen_from(body_, *tensor.node);
      need_node(&producer);
      if (producer.bodies.empty() || !used_.insert(tensor).second) return;
      if (&producer != tensor.node) saved_[&producer].push_back(tensor);
      if (!is_call(producer)) return;
      tensor = across_boundary(tensor);
    }
  };
  std::ranges::for_each(request.fetches, need_tensor);
  Nodes targets;
  add_control_dependencies(request.targets, targets);
  std::ranges::for_each(targets, need_node);
  for (size_t next = 0; next < needed.size();) {
    const Node& node = *needed[next++];
    std::ranges::for_each(inputs(node), need_tensor);
    std::ranges::for_each(dependencies(node), need_node);
  }
  return needed;
}

/// Sorts the nodes topologically, and takes a write only when no other node is ready.
void PrunedGraph::sort(const Nodes& needed) {
  struct Progress {
    size_t waits_for = 0;
    Nodes users;
  };
  std::unordered_map<const Node*, Progress> progress;
  std::map<uint32_t, const Node*> ready;
  std::map<std::vector<uint32_t>, const Node*> ready_writes;
  const auto make_ready = [&](const Node* node) {
    (is_write(*node) ? ready_writes[creation_order(*node)] : ready[node->id]) = node;
  };
  for (const Node* node : needed) {
    const Nodes before = dependencies(*node);
    for (const Node* dependency : before) progress[dependency].users.push_back(node);
    progress[node].waits_for = before.size();
    if (before.empty()) make_ready(node);
  }
  const auto take_first = [](auto& nodes) { return nodes.extract(nodes.begin()).mapped(); };
  while (!ready.empty() || !ready_writes.empty()) {
    order_.push_back(ready.empty() ? take_first(ready_writes) : take_first(ready));
    for (const Node* user : progress[order_.back()].users) {
      if (--progress[user].waits_for == 0) make_ready(user);
    }
  }
  std::ranges::copy_if(needed, std::back_inserter(blocked_by_cycle_),
                       [&](const Node* node) { return progress[node].waits_for > 0; });
}

Outputs PrunedGraph::saved_by(const Node& owner) const {
  const auto found = saved_.find(&owner);
  return found == saved_.end() ? Outputs() : found->second;
}

Request PrunedGraph::request_for(const Body& body) const {
  const Node& owner = *body.owner;
  Request request{.inputs = body.params, .targets = body.effects, .body = &body, .computes_unused = computes_unused_};
  request.inputs.insert(request.inputs.end(), owner.inputs.begin() + static_cast<ptrdiff_t>(first_capture(owner)),
                        owner.inputs.end());
  for (int i = 0; i < std::ssize(body.results); ++i) {
    if (owner.def->control == Control::loop || is_used({&owner, i}))
      request.fetches.push_back(body.results[static_cast<size_t>(i)]);
  }
  std::ranges::copy_if(saved_by(owner), std::back_inserter(request.fetches),
                       [&](Output tensor) { return is_within(tensor.node->inside, &body); });
  return request;
}

void PrunedGraph::find_unsupported(Nodes& found) const {
  for (const Nodes* nodes : {&order_, &blocked_by_cycle_}) {
    for (const Node* node : *nodes) {
      if (!node->unsupported.empty()) found.push_back(node);
      // The bodies of a branch are not checked here, because a side is refused only if it is taken.
      if (node->bodies.empty() || node->def->control != Control::loop) continue;
      for (const auto& body : node->bodies) PrunedGraph(request_for(*body)).find_unsupported(found);
    }
  }
}

void PrunedGraph::check_runnable() const {
  Nodes unsupported;
  find_unsupported(unsupported);
  Nodes unfed;
  std::ranges::copy_if(order_, std::back_inserter(unfed), [](const Node* node) { return node->op == "Placeholder"; });
  if (!unsupported.empty()) refuse_unsupported(unsupported);
  if (!blocked_by_cycle_.empty()) {
    blocked_by_cycle_.back()->refuse(Code::invalid_argument,
                                     "it waits on a cycle that is not a loop; feed a tensor on the cycle");
  }
  if (!unfed.empty()) refuse_unfed(unfed);
}

}  // namespace gradscope
