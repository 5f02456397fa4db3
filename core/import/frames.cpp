#include "core/import/frames.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/graph/bodies.h"
#include "core/import/functionalize.h"

namespace gradscope {
namespace {

/// A predicate's side that must be taken for a tensor to exist.
struct Guard {
  Output predicate;
  bool side;
  bool operator==(const Guard&) const = default;
};
using Guards = std::vector<Guard>;

bool is_switch(const Node& node) {
  return is_op(node, "Switch") && node.inputs.size() == 2 && node.outputs.size() == 2;
}
bool is_loop_switch(const Node& node) { return is_switch(node) && node.inputs[1].node->op == "LoopCond"; }
bool is_unary(const Node& node, std::string_view op) { return is_op(node, op) && node.inputs.size() == 1; }

std::string_view scope_of(const Node& node) { return std::string_view(node.name).substr(0, node.name.rfind('/') + 1); }

/// Visits the nodes in dependency order, lifting each loop and branch once all that it uses has been lifted.
class FrameFinder {
 public:
  explicit FrameFinder(Graph& graph) : graph_(graph), nodes_(graph.nodes()) {
    for (const Node* node : nodes_) {
      const Attr* name = is_unary(*node, "Enter") ? node->attrs.find("frame_name") : nullptr;
      if (name && name->get_if<std::string>()) frame_named(*name->get_if<std::string>(), *node).enters.push_back(node);
    }
    for (const Node* node : nodes_) add_variable(*node);
    for (const Node* node : nodes_) add_fork(*node);
    for (const Node* node : nodes_) add_exit(*node);
  }

  void lift_all() {
    for (const Node* node : nodes_) {
      const Nodes sources = dependencies(*node);
      for (const Node* source : sources) users_[source].push_back(node);
      waits_for_[node] = sources.size();
      if (sources.empty()) ready_.push_back(node);
    }
    while (!ready_.empty() || !ready_merges_.empty()) {
      if (ready_.empty()) {
        lift_next_branch();
        continue;
      }
      const Node& node = *ready_.back();
      ready_.pop_back();
      visit(node);
    }
  }

 private:
  Frame& frame_named(const std::string& name, const Node& member) {
    Frame& frame = frames_[name];
    frame.name = name;
    return *(frame_of_[&member] = &frame);
  }

  Frame* frame_of(const Node& node) const {
    const auto found = frame_of_.find(&node);
    return found == frame_of_.end() ? nullptr : found->second;
  }

  void add_variable(const Node& merge) {
    if (!is_op(merge, "Merge") || merge.inputs.size() != 2) return;
    const size_t first = is_op(*merge.inputs[0].node, "Enter") ? 0 : 1;
    const Node& enter = *merge.inputs[first].node;
    const Node& next = *merge.inputs[1 - first].node;
    Frame* frame = is_op(enter, "Enter") ? frame_of(enter) : nullptr;
    if (!frame || !is_unary(next, "NextIteration")) return;
    frame->variables.push_back({.enter = &enter, .merge = &merge, .next = &next});
    frame_of_[&merge] = frame;
  }

  void add_fork(const Node& fork) {
    Frame* frame = is_loop_switch(fork) ? frame_of(*fork.inputs[0].node) : nullptr;
    if (!frame || fork.inputs[1].node->inputs.size() != 1) return;
    const auto variable = std::ranges::find(frame->variables, fork.inputs[0].node, &Frame::Variable::merge);
    if (variable == frame->variables.end() || variable->fork) return;
    variable->fork = &fork;
    frame->condition = fork.inputs[1].node;
    frame_of_[&fork] = frame;
  }

  void add_exit(const Node& exit) {
    Frame* frame = is_unary(exit, "Exit") && exit.inputs[0].index == 0 ? frame_of(*exit.inputs[0].node) : nullptr;
    if (!frame || exit.outputs.size() > 1) return;
    const auto variable = std::ranges::find(frame->variables, exit.inputs[0].node, &Frame::Variable::fork);
    if (variable == frame->variables.end()) return;
    variable->exits.push_back(&exit);
    frame_of_[&exit] = frame;
  }

  /// A loop's back edges are cut, and its exits wait for all of it instead.
  Nodes dependencies(const Node& node) const {
    const Frame* frame = frame_of(node);
    Nodes sources = node.control_inputs;
    for (const Output input : node.inputs) {
      if (!frame || !is_op(*input.node, "NextIteration")) sources.push_back(input.node);
    }
    if (frame && is_op(node, "Exit")) {
      sources.insert(sources.end(), frame->enters.begin(), frame->enters.end());
      for (const Frame::Variable& variable : frame->variables) sources.push_back(variable.next);
    }
    return sources;
  }

  Guards guards_of(Output tensor) {
    const Node& node = *tensor.node;
    Guards guards = guards_[&node];
    if (is_switch(node) && !is_loop_switch(node)) guards.push_back({passed_source(node.inputs[1]), tensor.index == 1});
    return guards;
  }

  void inherit_guards(const Node& node) {
    Guards all;
    const auto add = [&](const Guards& guards) {
      std::ranges::copy_if(guards, std::back_inserter(all),
                           [&](Guard guard) { return std::ranges::count(all, guard) == 0; });
    };
    for (const Output input : node.inputs) add(guards_of(input));
    for (const Node* control : node.control_inputs) add(guards_[control]);
    guards_[&node] = std::move(all);
  }

  /// After lifting, a node's guards are those of the node whose result it hands on.
  void inherit_lifted_guards(const Node& node) {
    if (node.unsupported.empty()) inherit_guards(*node.inputs[0].node);
    inherit_guards(node);
  }

  void visit(const Node& node) {
    Frame* frame = frame_of(node);
    if (frame && is_op(node, "Exit")) {
      if (lifted_.insert(frame).second) {
        Nodes exits;
        for (const Frame::Variable& variable : frame->variables)
          exits.insert(exits.end(), variable.exits.begin(), variable.exits.end());
        attempt(exits, cat("loop '", frame->name, "'"), [&] { functionalize_loop(graph_, *frame); });
      }
      inherit_lifted_guards(node);
    } else {
      inherit_guards(node);
      if (is_switch(node) && !is_loop_switch(node)) switches_[passed_source(node.inputs[1])].push_back(&node);
      if (!frame && is_op(node, "Merge") && joined_predicate(node)) {
        ready_merges_.push_back(&node);
        return;
      }
    }
    release_users(node);
  }

  void release_users(const Node& node) {
    for (const Node* user : users_[&node]) {
      if (--waits_for_[user] == 0) ready_.push_back(user);
    }
  }

  /// The innermost predicate whose two sides a Merge joins.
  Output joined_predicate(const Node& merge) {
    if (merge.inputs.size() != 2 || merge.outputs.size() > 2) return {};
    const Guards others = guards_of(merge.inputs[1]);
    Output joined;
    for (const auto& [predicate, side] : guards_of(merge.inputs[0])) {
      if (std::ranges::count(others, Guard{predicate, !side}) > 0) joined = predicate;
    }
    return joined;
  }

  /// Nothing else can go on, so the innermost and earliest branch has all of its Merges ready. They share one If,
  /// since its sides may draw random numbers or write variables.
  void lift_next_branch() {
    const Node& first = **std::ranges::min_element(
        ready_merges_, {}, [&](const Node* merge) { return std::pair(-std::ssize(guards_[merge]), merge->id); });
    const Output predicate = joined_predicate(first);
    Nodes merges;
    std::erase_if(ready_merges_, [&](const Node* merge) {
      if (joined_predicate(*merge) != predicate || scope_of(*merge) != scope_of(first)) return false;
      merges.push_back(merge);
      return true;
    });
    const auto side_of = [&](Output tensor) -> std::optional<bool> {
      const Guards guards = guards_of(tensor);
      const auto found = std::ranges::find(guards, predicate, &Guard::predicate);
      return found == guards.end() ? std::nullopt : std::optional(found->side);
    };
    attempt(merges, "branch", [&] { functionalize_branch(graph_, predicate, merges, switches_[predicate], side_of); });
    for (const Node* merge : merges) {
      inherit_lifted_guards(*merge);
      std::erase_if(guards_[merge], [&](Guard guard) { return guard.predicate == predicate; });
      release_users(*merge);
    }
  }

  void attempt(const Nodes& ends, const std::string& what, const std::function<void()>& lift) {
    try {
      Graph::Transaction transaction(graph_);
      lift();
      transaction.commit();
    } catch (const Error& error) {
      if (error.code() == Code::resource_exhausted) throw;
      for (const Node* end : ends)
        graph_.edit(*end).unsupported = cat("its ", what, " cannot be lifted: ", error.what());
    }
  }

  Graph& graph_;
  Nodes nodes_;
  std::map<std::string, Frame> frames_;
  std::map<const Node*, Frame*> frame_of_;
  std::set<const Frame*> lifted_;
  std::map<const Node*, Guards> guards_;
  std::map<Output, Nodes> switches_;
  std::map<const Node*, Nodes> users_;
  std::unordered_map<const Node*, size_t> waits_for_;
  Nodes ready_;
  Nodes ready_merges_;
};

}  // namespace

void functionalize_frames(Graph& graph) {
  bool has_frames = false;
  for (const Node* node : graph.nodes()) {
    for (const char* op : {"Enter", "Merge", "Exit", "NextIteration", "LoopCond"}) {
      if (!is_op(*node, op)) continue;
      has_frames = true;
      graph.edit(*node).unsupported =
          is_op(*node, "Exit") ? "its frame does not have the form of a while loop"
                               : "it has a value only inside a loop, or joins no branch; use the loop's Exit";
    }
  }
  if (has_frames) FrameFinder(graph).lift_all();
}

}  // namespace gradscope
