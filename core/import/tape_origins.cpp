#include "core/import/tape_origins.h"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <unordered_set>

namespace gradscope {
namespace {

constexpr std::string_view kTape = "gradient_tape/";
/// Each higher derivative adds another `gradient_tape/` prefix to a name. At most this many levels are linked.
constexpr int kMaxTapes = 3;
/// Longer lists of candidates say little, and would make the work quadratic.
constexpr size_t kMaxCandidates = 64;

int tapes_in(std::string_view name) {
  int count = 0;
  for (size_t at = name.find(kTape); at != std::string_view::npos; at = name.find(kTape, at + 1)) ++count;
  return count;
}

std::string_view parent_scope(std::string_view name) {
  const size_t slash = name.rfind('/');
  return name.substr(0, slash == std::string_view::npos ? 0 : slash);
}

bool gives_gradients(const Node& node) {
  return std::ranges::any_of(node.outputs, [](const Spec& output) {
    return !kIntegers.contains(output.dtype) && output.dtype != DType::boolean && output.dtype != DType::string;
  });
}

/// Returns whether the op's gradient rule may pass the gradient on without adding a node.
bool may_pass_silently(const Node& node) {
  constexpr auto kOps = std::to_array<std::string_view>(
      {"Add", "AddN", "AddV2", "BiasAdd", "CheckNumerics", "EnsureShape", "Identity", "IdentityN", "Sub"});
  return std::ranges::count(kOps, node.op) > 0;
}

bool has(const Nodes& nodes, const Node* node) { return std::ranges::count(nodes, node) > 0; }

/// Keeps only the candidates that are in `allowed`. An empty list of candidates means any node. If no candidate would
/// remain, the list is left unchanged.
void narrow(Nodes& candidates, const Nodes& allowed) {
  if (allowed.size() > kMaxCandidates) return;
  Nodes kept = allowed;
  if (!candidates.empty()) std::erase_if(kept, [&](const Node* node) { return !has(candidates, node); });
  if (!kept.empty()) candidates = std::move(kept);
}

const Node* latest(const Nodes& nodes) {
  return nodes.empty() ? nullptr : *std::ranges::max_element(nodes, {}, &Node::id);
}

/// Links the nodes of one tape. A file lists nodes in order of creation, so each comes after its inputs.
class TapeLinker {
 public:
  TapeLinker(Graph& graph, const Nodes& nodes, int level) : graph_(graph) {
    for (const Node* node : nodes) {
      const int tapes = tapes_in(node->local_name());
      const auto is_listed = [&](Output input) { return entries_.contains(input.node); };
      const bool is_sum = node->op == "AddN" && std::ranges::any_of(node->inputs, is_listed) && tapes == 0;
      if (tapes == level || is_sum || (level == 1 && node->origin)) {
        gradients_.push_back(node);
        entries_[node].is_sum = is_sum && !node->origin;
      } else if (tapes < level) {
        add_forward(*node);
      }
    }
  }

  void link() {
    for (const Node* node : gradients_) read_inputs(*node);
    for (const Node* node : std::views::reverse(gradients_)) narrow_sources(*node);
    for (const Node* node : gradients_) {
      if (entries_[node].carries_gradient) settle(*node, choose(*node));
    }
    for (const Node* node : std::views::reverse(gradients_)) {
      const Entry& entry = entries_[node];
      settle(*node, entry.user && entry.user->origin ? entry.user->origin : only_candidate(entry));
    }
  }

 private:
  struct Entry {
    /// This is the scope of the forward node, as read from the gradient node's name.
    std::string_view scope;
    Nodes candidates;
    bool is_sum = false;
    /// This is true if the node computes with a gradient. A node that does not, such as a shape or a constant, takes
    /// the origin of its `user`.
    bool carries_gradient = false;
    const Node* user = nullptr;
  };

  void add_forward(const Node& node) {
    forward_.insert(&node);
    by_name_[node.local_name()] = &node;
    const bool has_rule = !node.def || !node.def->gradient_rules.empty() || !node.bodies.empty();
    if (!has_rule || node.inputs.empty() || node.op == "ReadVariableOp" || !gives_gradients(node)) return;
    for (const Output input : node.inputs) {
      Nodes& users = users_[input.node];
      if (users.size() <= kMaxCandidates && !has(users, &node)) users.push_back(&node);
    }
    if (node.op == "Identity") return;
    differentiable_.insert(&node);
    members_[node.local_name()].push_back(&node);
    members_[parent_scope(node.local_name())].push_back(&node);
  }

  Nodes within(std::string_view scope, Nodes nodes) const {
    std::erase_if(nodes, [&](const Node* node) {
      return !differentiable_.contains(node) ||
             (node->local_name() != scope && parent_scope(node->local_name()) != scope);
    });
    return nodes;
  }

  /// Returns `nodes` together with their forward inputs or, if `toward_inputs` is false, their users. The search
  /// continues through ops whose gradient adds no node.
  Nodes with_neighbours(Nodes nodes, bool toward_inputs) {
    const size_t given = nodes.size();
    for (size_t i = 0; i < nodes.size() && nodes.size() <= kMaxCandidates; ++i) {
      const Node& node = *nodes[i];
      if (i >= given && !may_pass_silently(node)) continue;
      const auto add = [&](const Node* next) {
        if (nodes.size() <= kMaxCandidates && forward_.contains(next) && !has(nodes, next)) nodes.push_back(next);
      };
      if (toward_inputs) {
        std::ranges::for_each(node.inputs, add, &Output::node);
      } else {
        std::ranges::for_each(users_[&node], add);
      }
    }
    return nodes;
  }

  /// Narrows a node's candidates by its scope, inputs and op. A gradient rule uses no forward tensors other than the
  /// inputs and outputs of its forward node.
  void read_inputs(const Node& node) {
    Entry& entry = entries_[&node];
    if (node.origin) entry.candidates = {node.origin};
    entry.carries_gradient = node.origin != nullptr || entry.is_sum;
    if (entry.carries_gradient) return;

    const std::string_view name = node.local_name();
    entry.scope = parent_scope(name.substr(name.find(kTape) + kTape.size()));
    while (!entry.scope.empty() && !members_.contains(entry.scope) && !by_name_.contains(entry.scope)) {
      entry.scope = parent_scope(entry.scope);
    }
    narrow(entry.candidates, members_[entry.scope]);
    for (const Output input : node.inputs) {
      if (const auto source = entries_.find(input.node); source != entries_.end()) {
        entry.carries_gradient |= source->second.carries_gradient;
        if (!source->second.carries_gradient && source->second.scope == entry.scope)
          narrow(entry.candidates, source->second.candidates);
        continue;
      }
      Nodes touching = users_[input.node];
      if (touching.size() > kMaxCandidates) continue;
      touching.push_back(input.node);
      touching = within(entry.scope, std::move(touching));
      narrow(entry.candidates, touching);
      // An input that no candidate takes or produces must be the gradient that the tape starts from.
      entry.carries_gradient |= touching.empty();
    }
    entry.carries_gradient &= gives_gradients(node);

    // ReluGrad belongs to a Relu, and Conv2DBackpropInput to a Conv2D.
    const std::string_view op =
        std::string_view(node.op).substr(0, std::min(node.op.find("Grad"), node.op.find("Backprop")));
    Nodes matching_ops = entry.candidates;
    std::erase_if(matching_ops,
                  [&](const Node* other) { return op.size() == node.op.size() || !other->op.starts_with(op); });
    narrow(entry.candidates, matching_ops);
  }

  /// Narrows the candidates of a node's inputs, since a gradient arrives from the users of the forward node.
  void narrow_sources(const Node& node) {
    const Entry& entry = entries_[&node];
    const Nodes before = with_neighbours(entry.candidates, false);
    for (const Output input : node.inputs) {
      const auto found = entries_.find(input.node);
      if (found == entries_.end()) continue;
      Entry& source = found->second;
      if (!source.carries_gradient) source.user = &node;
      if (before.size() > kMaxCandidates || input.node->origin) continue;
      narrow(source.candidates, source.is_sum ? before : within(source.scope, before));
    }
  }

  /// Picks a node's origin, given the origins that were already chosen for its inputs.
  const Node* choose(const Node& node) {
    Entry& entry = entries_[&node];
    if (entry.is_sum) entry.candidates.clear();
    const Node* continued = nullptr;
    for (const Output input : node.inputs) {
      const auto source = entries_.find(input.node);
      const Node* origin = input.node->origin;
      if (source == entries_.end() || !source->second.carries_gradient || !origin) continue;
      Nodes after = with_neighbours({origin}, true);
      // A sum belongs to the node whose result was used several times.
      if (entry.is_sum) after.erase(after.begin());
      narrow(entry.candidates, entry.is_sum ? after : within(entry.scope, after));
      if (!entry.is_sum) continued = origin;
    }
    return has(entry.candidates, continued) ? continued : latest(entry.candidates);
  }

  const Node* only_candidate(const Entry& entry) const {
    if (entry.candidates.size() == 1) return entry.candidates[0];
    const auto named = by_name_.find(entry.scope);
    return named == by_name_.end() ? latest(entry.candidates) : named->second;
  }

  void settle(const Node& node, const Node* origin) {
    if (!node.origin) graph_.edit(node).origin = origin;
  }

  Graph& graph_;
  Nodes gradients_;
  std::map<const Node*, Entry> entries_;
  std::unordered_set<const Node*> forward_;
  std::unordered_set<const Node*> differentiable_;
  std::map<std::string_view, const Node*> by_name_;
  /// `users_` lists the differentiable nodes that take each node's results. `members_` lists the differentiable nodes
  /// that lie directly in each scope, or have the scope's name.
  std::map<const Node*, Nodes> users_;
  std::map<std::string_view, Nodes> members_;
};

}  // namespace

void link_tape_nodes(Graph& graph, const Nodes& nodes) {
  int levels = 0;
  for (const Node* node : nodes) levels = std::max({levels, tapes_in(node->local_name()), node->origin ? 1 : 0});
  for (int level = 1; level <= std::min(levels, kMaxTapes); ++level) TapeLinker(graph, nodes, level).link();
}

}  // namespace gradscope
