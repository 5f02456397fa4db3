#include "core/import/checkpoint.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "core/graph/bodies.h"

namespace gradscope {
namespace {

/// Returns the elements of a string constant, or an empty span for any other tensor.
std::span<const std::string> constant_strings(Output strings) {
  const Node& source = *passed_source(strings).node;
  const Attr* attr = source.op == "Const" ? source.find_attr("value") : nullptr;
  const Tensor* value = attr ? attr->get_if<Tensor>() : nullptr;
  return value && value->dtype() == DType::string ? value->elements<std::string>() : std::span<const std::string>();
}

/// Returns whether the node is a `RestoreV2(file, keys, slices)`.
bool is_restore(const Node& node) { return node.op == "RestoreV2" && node.inputs.size() == 3; }

/// Returns the key (input 1) or slice (input 2) that belongs to a result of a restore op, or "" if there is none.
std::string string_for(Output result, size_t input) {
  if (!is_restore(*result.node)) return {};
  const auto strings = constant_strings(result.node->inputs[input]);
  return result.index < std::ssize(strings) ? strings[static_cast<size_t>(result.index)] : std::string();
}

struct Load {
  const Node* restore;
  CheckpointKey key;
};

/// Returns what the node loads if it assigns a restored tensor, or the concatenated slices of one key, to a variable.
std::optional<Load> loaded_by(const Node& node) {
  if ((node.op != "Assign" && node.op != "AssignVariableOp") || !node.unsupported.empty()) return {};
  const Node& variable = *passed_source(node.inputs[0]).node;
  const Output value = passed_source(node.inputs[1]);
  const bool is_joined = value.node->op == "ConcatV2" && value.node->unsupported.empty();
  const Output first = is_joined ? passed_source(value.node->inputs[0]) : value;
  const std::string key = string_for(first, 1);
  if (!declares_variable(variable) || key.empty()) return {};
  for (size_t i = 1; is_joined && i + 1 < value.node->inputs.size(); ++i) {
    if (string_for(passed_source(value.node->inputs[i]), 1) != key) return {};
  }
  return Load{first.node, {&variable, key, is_joined ? "" : string_for(first, 2)}};
}

std::unordered_set<const Node*> needed_by(const Node& goal) {
  std::unordered_set<const Node*> needed;
  for (Nodes waiting{&goal}; !waiting.empty();) {
    const Node& node = *waiting.back();
    waiting.pop_back();
    if (!needed.insert(&node).second) continue;
    for (const Output input : node.inputs) waiting.push_back(input.node);
    waiting.insert(waiting.end(), node.control_inputs.begin(), node.control_inputs.end());
    for (const auto& body : node.bodies) {
      for (const Output result : body->results) waiting.push_back(result.node);
      waiting.insert(waiting.end(), body->effects.begin(), body->effects.end());
    }
  }
  return needed;
}

}  // namespace

std::vector<Saver> savers_of(const Graph& graph, const Node* restore_op) {
  if (restore_op) graph.check_owns(restore_op);
  const auto needed = restore_op ? needed_by(*restore_op) : std::unordered_set<const Node*>();
  std::vector<Saver> savers;
  std::unordered_map<const Node*, size_t> positions;
  const auto saver_of = [&](const Node& restore) -> Saver& {
    // A restore op that the caller named counts as one saver, however many files it reads.
    const Node* file = restore_op ? restore_op : passed_source(restore.inputs[0]).node;
    const auto [entry, is_new] = positions.try_emplace(file, savers.size());
    return is_new ? savers.emplace_back(Saver{.file = file}) : savers[entry->second];
  };
  for (uint32_t id = 0; id < graph.next_id(); ++id) {
    const Node* node = graph.find(id);
    if (!node || (restore_op && !needed.contains(node))) continue;
    if (is_restore(*node)) {
      std::ranges::copy(constant_strings(node->inputs[1]), std::back_inserter(saver_of(*node).keys));
    } else if (std::optional<Load> load = loaded_by(*node)) {
      saver_of(*load->restore).loads.push_back(std::move(load->key));
    }
  }
  std::erase_if(savers, [](const Saver& saver) { return saver.loads.empty(); });
  if (restore_op && savers.empty() && !savers_of(graph).empty()) {
    restore_op->refuse(Code::invalid_argument, "it restores no variable; name a saver's restore op, or name none");
  }
  return savers;
}

std::vector<CheckpointKey> checkpoint_keys(const Graph& graph, const Node* restore_op) {
  std::vector<CheckpointKey> keys;
  for (Saver& saver : savers_of(graph, restore_op)) std::ranges::move(saver.loads, std::back_inserter(keys));
  if (!keys.empty()) return keys;

  for (const Node* node : graph.nodes()) {
    if (declares_variable(*node)) keys.push_back({node, node->name, {}});
  }
  return keys;
}

}  // namespace gradscope
