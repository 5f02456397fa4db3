#include "core/model/name_scopes.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <ranges>
#include <set>

#include "core/model/forward_pass.h"

namespace gradscope {
namespace {

using NameParts = std::vector<std::string>;

NameParts split_at_slashes(std::string_view name) {
  NameParts parts;
  for (const auto part : std::views::split(name, '/')) parts.emplace_back(part.begin(), part.end());
  return parts;
}

/// Splits `stem_2` into `stem` and 2. The number is 0 if there is none.
std::pair<std::string, int> split_suffix(const std::string& name) {
  const size_t mark = name.rfind('_');
  if (mark == std::string::npos || mark == 0) return {name, 0};
  int number = 0;
  const char* end = name.data() + name.size();
  const auto parsed = std::from_chars(name.data() + mark + 1, end, number);
  if (parsed.ec != std::errc() || parsed.ptr != end || number <= 0) return {name, 0};
  return {name.substr(0, mark), number};
}

/// Returns the parts of a node's name, preceded by the scopes of the calls that it lies in.
NameParts full_name_parts(const Node& node) {
  NameParts parts = split_at_slashes(node.shown().local_name());
  if (!node.inside || !node.inside->owner) return parts;
  NameParts around = full_name_parts(*node.inside->owner);
  if (!around.empty()) around.pop_back();
  const bool repeats_scopes = std::ranges::mismatch(around, parts).in1 == around.end();
  if (!repeats_scopes) parts.insert(parts.begin(), around.begin(), around.end());
  return parts;
}

/// Whether the node only provides an operand: a constant, a variable or its value.
bool only_provides(const Node& node) {
  return node.inputs.empty() || (!node.outputs.empty() && source_variable(node.output()));
}

struct NameScope {
  std::string name;
  std::map<std::string, size_t> children;
  /// These are the lower-case names of all the nodes and scopes in this scope, even those outside the forward pass.
  std::set<std::string> taken;
  /// Each variable that is read in this scope, at any depth, has its folder here: its name without the last part.
  std::vector<NameParts> weight_folders;
  bool computes = false;
  /// Whether a node has the same name as the scope, as the node `MatMul` does for `MatMul/ReadVariableOp`.
  bool is_node = false;
  /// The scope's nodes lie in these layers.
  LayerPath layers;
};

class NameScopeTree {
 public:
  NameScopeTree(const Nodes& forward, const std::map<const Node*, std::string>& variable_names) {
    std::vector<const Body*> bodies;
    for (const Node* node : forward) {
      const std::vector<size_t> path = enter(full_name_parts(*node));
      scope_of_node_.push_back(path.back());
      if (std::ranges::count(bodies, node->inside) == 0) bodies.push_back(node->inside);
      for (const size_t scope : path) scopes_[scope].computes = scopes_[scope].computes || !only_provides(*node);
      for (const Output input : only_provides(*node) ? Outputs() : node->inputs) {
        const Node* variable = source_variable(input);
        if (!variable) continue;
        const auto given = variable_names.find(variable);
        NameParts folder = split_at_slashes(given == variable_names.end() ? variable->name : given->second);
        if (!folder.empty()) folder.pop_back();
        for (const size_t scope : path) scopes_[scope].weight_folders.push_back(folder);
      }
    }
    for (const Body* body : bodies) {
      for (const Node* node : body ? body->nodes : forward.front()->graph->nodes()) note_name(full_name_parts(*node));
    }
  }

  std::vector<LayerPath> layer_paths() && {
    const std::vector<size_t> tops = computing_children(scopes_[0]);
    for (const size_t top : tops) {
      NameScope& scope = scopes_[top];
      const bool has_suffixes = is_from_keras_3(scope);
      const bool is_whole_model = tops.size() == 1 && holds_layers(scope, has_suffixes);
      if (!is_whole_model) scope.layers = {names_.take(has_suffixes ? split_suffix(scope.name).first : scope.name)};
      name_children(scope, is_whole_model || is_nested_model(scope, has_suffixes) ? "" : scope.layers[0], has_suffixes);
    }
    std::vector<LayerPath> paths;
    paths.reserve(scope_of_node_.size());
    for (const size_t scope : scope_of_node_) paths.push_back(scopes_[scope].layers);
    return paths;
  }

 private:
  /// Returns the scopes around a name, from the root inward, and creates any that are missing.
  std::vector<size_t> enter(const NameParts& parts) {
    std::vector<size_t> path{0};
    for (size_t i = 0; i + 1 < parts.size() && i < kDeepestScope; ++i) {
      const auto [child, is_new] = scopes_[path.back()].children.try_emplace(parts[i], scopes_.size());
      path.push_back(child->second);
      if (is_new) scopes_.push_back({.name = parts[i]});
    }
    return path;
  }

  void note_name(const NameParts& parts) {
    size_t scope = 0;
    for (const auto& part : parts) {
      scopes_[scope].taken.insert(lower_case(part));
      const auto child = scopes_[scope].children.find(part);
      if (child == scopes_[scope].children.end()) return;
      scope = child->second;
    }
    scopes_[scope].is_node = true;
  }

  /// Returns the child scopes that compute something, in the order in which the forward pass enters them.
  std::vector<size_t> computing_children(const NameScope& scope) const {
    std::vector<size_t> children;
    for (const auto& [name, child] : scope.children) {
      if (scopes_[child].computes && (!scopes_[child].is_node || owns_weights(scopes_[child])))
        children.push_back(child);
    }
    std::ranges::sort(children);
    return children;
  }

  /// Returns the folder of the weights that are named after the scope, or an empty string if there are none.
  static std::string own_weight_folder(const NameScope& scope) {
    const auto found = std::ranges::find_if(
        scope.weight_folders, [&](const NameParts& folder) { return !folder.empty() && folder.back() == scope.name; });
    std::string path;
    for (const std::string& part : found == scope.weight_folders.end() ? NameParts() : *found)
      path = join_path(path, part);
    return path;
  }

  static bool owns_weights(const NameScope& scope) { return !own_weight_folder(scope).empty(); }

  /// Whether a top scope is named as Keras 3 names it. Before Keras 3, a layer's scope has the same name as the folder
  /// of its weights.
  bool is_from_keras_3(const NameScope& top) const {
    const auto names_weights = [&](size_t child) { return owns_weights(scopes_[child]); };
    return split_suffix(top.name).second > 0 && !owns_weights(top) &&
           std::ranges::none_of(computing_children(top), names_weights);
  }

  static bool skips_a_name(const NameScope& parent, const NameScope& scope) {
    const auto [stem, number] = split_suffix(scope.name);
    return number > 0 && !parent.taken.contains(lower_case(number == 1 ? stem : cat(stem, "_", number - 1)));
  }

  bool holds_layers(const NameScope& scope, bool has_suffixes) const {
    const auto is_layer = [&](size_t child) {
      return has_suffixes ? skips_a_name(scope, scopes_[child]) : !scopes_[child].weight_folders.empty();
    };
    return std::ranges::any_of(computing_children(scope), is_layer) && (has_suffixes || !owns_weights(scope));
  }

  bool is_nested_model(const NameScope& scope, bool has_suffixes) const {
    const std::string name = has_suffixes ? split_suffix(scope.name).first : scope.name;
    const auto mentions_it = [&](const NameParts& folder) { return std::ranges::count(folder, name) > 0; };
    return !scope.weight_folders.empty() && std::ranges::none_of(scope.weight_folders, mentions_it) &&
           holds_layers(scope, has_suffixes);
  }

  /// Names the layers inside `parent`, starting each name with `prefix`. An empty prefix means that `parent` is a
  /// model.
  void name_children(const NameScope& parent, const std::string& prefix, bool has_suffixes) {
    pass_layers_down(parent);
    for (const size_t child : computing_children(parent)) {
      NameScope& scope = scopes_[child];
      const bool is_layer = has_suffixes ? skips_a_name(parent, scope) : prefix.empty() || owns_weights(scope);
      std::string name = join_path(prefix, is_layer && has_suffixes ? split_suffix(scope.name).first : scope.name);
      if (!has_suffixes && !prefix.empty() && owns_weights(scope)) name = own_weight_folder(scope);
      if (is_layer) scope.layers.push_back(name = names_.take(name));
      name_children(scope, is_layer && is_nested_model(scope, has_suffixes) ? "" : name, has_suffixes);
    }
  }

  void pass_layers_down(const NameScope& parent) {
    for (const auto& [name, child] : parent.children) {
      scopes_[child].layers = parent.layers;
      pass_layers_down(scopes_[child]);
    }
  }

  /// Deeper scopes are ignored, which bounds the recursion over scopes.
  static constexpr size_t kDeepestScope = 24;

  std::vector<NameScope> scopes_ = std::vector<NameScope>(1);
  std::vector<size_t> scope_of_node_;
  RepeatedNames names_;
};

}  // namespace

std::vector<LayerPath> layers_from_name_scopes(const Nodes& forward,
                                               const std::map<const Node*, std::string>& variable_names) {
  return NameScopeTree(forward, variable_names).layer_paths();
}

}  // namespace gradscope
