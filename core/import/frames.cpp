#include "core/import/frames.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "core/graph/bodies.h"
#include "core/import/functionalize.h"

namespace gradscope {
namespace {

/// A guard says that a tensor exists only when `predicate` has the value `side`.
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

/// Visits the nodes in dependency order, and functionalizes each loop and branch after everything that it uses.
///
/// The constructor groups the nodes of each loop by the `frame_name` of its Enters. A branch has no such name, so it is
/// found by guards: each output of a Switch gains a guard, every node inherits the guards of its inputs, and a Merge
/// whose two inputs have opposite guards ends a branch.
class FrameFinder {
 public:
  explicit FrameFinder(Graph& graph) : graph_(graph), nodes_(graph.nodes()) {
    for (const Node* node : nodes_) {
      const Attr* name = is_unary(*node, "Enter") ? node->attrs.find("frame_name") : nullptr;
      if (name && name->get_if<std::string>()) frame_named(*name->get_if<std::string>(), *node).enters.push_back(node);
    }
    for (const Node* node : nodes_) add_variable(*node);
    for (const Node* node : nodes_) add_switch(*node);
    for (const Node* node : nodes_) add_exit(*node);
  }

  void functionalize_all() {
    for (const Node* node : nodes_) {
      const Nodes sources = dependencies(*node);
      for (const Node* source : sources) users_[source].push_back(node);
      waits_for_[node] = sources.size();
      if (sources.empty()) ready_.push_back(node);
    }
    while (!ready_.empty() || !ready_merges_.empty()) {
      if (ready_.empty()) {
        functionalize_next_branch();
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

  void add_switch(const Node& switch_node) {
    Frame* frame = is_loop_switch(switch_node) ? frame_of(*switch_node.inputs[0].node) : nullptr;
    if (!frame || switch_node.inputs[1].node->inputs.size() != 1) return;
    const auto variable = std::ranges::find(frame->variables, switch_node.inputs[0].node, &Frame::Variable::merge);
    if (variable == frame->variables.end() || variable->switch_node) return;
    variable->switch_node = &switch_node;
    frame->condition = switch_node.inputs[1].node;
    frame_of_[&switch_node] = frame;
  }

  void add_exit(const Node& exit) {
    Frame* frame = is_unary(exit, "Exit") && exit.inputs[0].index == 0 ? frame_of(*exit.inputs[0].node) : nullptr;
    if (!frame || exit.outputs.size() > 1) return;
    const auto variable = std::ranges::find(frame->variables, exit.inputs[0].node, &Frame::Variable::switch_node);
    if (variable == frame->variables.end()) return;
    variable->exits.push_back(&exit);
    frame_of_[&exit] = frame;
  }

  /// Returns the nodes to visit before this one. A loop's back edges are ignored, and its Exits wait for the whole loop
  /// instead.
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

  /// Gives an Exit or Merge the guards of the While or If whose result it now passes on.
  void inherit_replacement_guards(const Node& node) {
    if (node.unsupported.empty()) inherit_guards(*node.inputs[0].node);
    inherit_guards(node);
  }

  void visit(const Node& node) {
    Frame* frame = frame_of(node);
    if (frame && is_op(node, "Exit")) {
      if (functionalized_.insert(frame).second) {
        Nodes exits;
        for (const Frame::Variable& variable : frame->variables)
          exits.insert(exits.end(), variable.exits.begin(), variable.exits.end());
        attempt(exits, cat("loop '", frame->name, "'"), [&] { functionalize_loop(graph_, *frame); });
      }
      inherit_replacement_guards(node);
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

  /// Returns the innermost predicate whose two sides the Merge joins, or none.
  Output joined_predicate(const Node& merge) {
    if (merge.inputs.size() != 2 || merge.outputs.size() > 2) return {};
    const Guards others = guards_of(merge.inputs[1]);
    Output joined;
    for (const auto& [predicate, side] : guards_of(merge.inputs[0])) {
      if (std::ranges::count(others, Guard{predicate, !side}) > 0) joined = predicate;
    }
    return joined;
  }

  /// Functionalizes the innermost and earliest waiting branch. This is called when no other node is ready, so all
  /// Merges of that branch have been reached. They share one If, since its sides may draw random numbers or write
  /// variables.
  void functionalize_next_branch() {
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
      inherit_replacement_guards(*merge);
      std::erase_if(guards_[merge], [&](Guard guard) { return guard.predicate == predicate; });
      release_users(*merge);
    }
  }

  /// Runs `functionalize` in a transaction. If it fails, the Exits or Merges in `ends` are marked as unsupported.
  void attempt(const Nodes& ends, const std::string& what, const std::function<void()>& functionalize) {
    try {
      Graph::Transaction transaction(graph_);
      functionalize();
      transaction.commit();
    } catch (const Error& error) {
      if (error.code() == Code::resource_exhausted) throw;
      for (const Node* end : ends)
        graph_.edit(*end).unsupported = cat("its ", what, " cannot be converted to a While or If: ", error.what());
    }
  }

  Graph& graph_;
  Nodes nodes_;
  std::map<std::string, Frame> frames_;
  std::map<const Node*, Frame*> frame_of_;
  std::set<const Frame*> functionalized_;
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
  if (has_frames) FrameFinder(graph).functionalize_all();
}

}  // namespace gradscope
