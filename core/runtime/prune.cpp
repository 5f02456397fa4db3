#include "core/runtime/prune.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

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

}  // namespace

bool Pruned::is_given(const Node& node) const {
  const auto is_input = [&](Output output) { return given_.contains(output); };
  return !node.outputs.empty() && is_input({&node, 0}) && std::ranges::all_of(node.all_outputs(), is_input);
}

Nodes Pruned::dependencies(const Node& node) const {
  Nodes nodes;
  for (const Output input : node.inputs) {
    if (!given_.contains(input)) nodes.push_back(input.node);
  }
  for (const Node* control : node.control_inputs) {
    if (control->inside == body_ && !is_given(*control)) nodes.push_back(control);
  }
  return nodes;
}

Pruned::Pruned(const Request& request)
    : body_(request.body),
      wants_everything_(request.wants_everything),
      given_(request.inputs.begin(), request.inputs.end()) {
  struct Needed {
    size_t waits_for = 0;
    Nodes users;
  };
  std::unordered_map<const Node*, Needed> needed;
  Nodes found;
  const auto need = [&](const Node* node) -> Needed& {
    const auto [entry, is_new] = needed.try_emplace(node);
    if (is_new) found.push_back(node);
    return entry->second;
  };
  const auto note_uses = [&](const Node& user) {
    for (const Output input : user.inputs) {
      if (!input.node->bodies.empty()) used_.insert(input);
    }
  };
  Node goal;
  goal.inputs = request.fetches;
  goal.control_inputs = request.targets;
  note_uses(goal);
  for (const Node* node : dependencies(goal)) need(node);

  // The largest key comes out first.
  std::priority_queue<std::pair<int64_t, const Node*>> ready;
  const auto make_ready = [&](const Node* node) {
    ready.emplace(-(int64_t{node->id} + (node->writes ? int64_t{1} << 32 : 0)), node);
  };
  for (size_t next = 0; next < found.size();) {
    const Node* node = found[next++];
    note_uses(*node);
    const Nodes before = dependencies(*node);
    for (const Node* dependency : before) need(dependency).users.push_back(node);
    needed[node].waits_for = before.size();
    if (before.empty()) make_ready(node);
  }
  while (!ready.empty()) {
    order_.push_back(ready.top().second);
    ready.pop();
    for (const Node* user : needed[order_.back()].users) {
      if (--needed[user].waits_for == 0) make_ready(user);
    }
  }
  for (const Node* node : found) {
    if (needed[node].waits_for > 0) stuck_.push_back(node);
  }
}

Request Pruned::request_for(const Body& body) const {
  const Node& owner = *body.owner;
  Request request{.inputs = body.params, .targets = body.effects, .body = &body, .wants_everything = wants_everything_};
  request.inputs.insert(request.inputs.end(), owner.inputs.begin() + static_cast<ptrdiff_t>(first_capture(owner)),
                        owner.inputs.end());
  for (int i = 0; i < std::ssize(body.results); ++i) {
    if (owner.def->control == Control::loop || is_used({&owner, i}))
      request.fetches.push_back(body.results[static_cast<size_t>(i)]);
  }
  return request;
}

void Pruned::find_unsupported(Nodes& found) const {
  for (const Nodes* nodes : {&order_, &stuck_}) {
    for (const Node* node : *nodes) {
      if (!node->unsupported.empty()) found.push_back(node);
      // A branch is held to account only if it is taken.
      if (node->bodies.empty() || node->def->control == Control::branch) continue;
      for (const auto& body : node->bodies) Pruned(request_for(*body)).find_unsupported(found);
    }
  }
}

void Pruned::check_runnable() const {
  Nodes unsupported;
  find_unsupported(unsupported);
  Nodes unfed;
  std::ranges::copy_if(order_, std::back_inserter(unfed), [](const Node* node) { return node->op == "Placeholder"; });
  if (!unsupported.empty()) refuse_unsupported(unsupported);
  if (!stuck_.empty()) {
    stuck_.back()->refuse(Code::invalid_argument, "it waits on a cycle that is not a loop; feed a tensor on the cycle");
  }
  if (!unfed.empty()) refuse_unfed(unfed);
}

}  // namespace gradscope
