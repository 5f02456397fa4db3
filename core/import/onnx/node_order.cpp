#include "core/import/onnx/node_order.h"

#include <map>

namespace gradscope::onnx {
namespace {

using Producers = std::map<std::string_view, size_t>;

/// Appends to `found` the nodes whose results this node uses, including results that its subgraphs use.
void list_producers(const NodeRecord& node, const Producers& producers, std::vector<size_t>& found) {
  const auto note = [&](const std::string& name) {
    if (const auto producer = producers.find(name); producer != producers.end()) found.push_back(producer->second);
  };
  for (const std::string& input : node.inputs) note(input);
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    for (const NodeRecord& inner : attribute.graph->nodes) list_producers(inner, producers, found);
    for (const ValueRecord& output : attribute.graph->outputs) note(output.name);
  }
}

}  // namespace

NodeRecords nodes_in_order(const GraphRecord& graph) {
  Producers producers;
  for (size_t i = graph.nodes.size(); i-- > 0;) {
    for (const std::string& output : graph.nodes[i].outputs) producers[output] = i;
  }
  producers.erase("");
  for (const ValueRecord& input : graph.inputs) producers.erase(input.name);

  // A node is placed after all its producers. Until then it is on the waiting list of one unplaced producer at a time.
  const size_t count = graph.nodes.size();
  std::vector<std::vector<size_t>> needs(count);
  std::vector<std::vector<size_t>> waiting(count);
  std::vector<bool> is_placed(count);
  NodeRecords order;
  for (size_t i = 0; i < count; ++i) {
    list_producers(graph.nodes[i], producers, needs[i]);
    for (std::vector<size_t> candidates{i}; !candidates.empty();) {
      const size_t next = candidates.back();
      candidates.pop_back();
      std::vector<size_t>& needed = needs[next];
      while (!needed.empty() && (needed.back() == next || is_placed[needed.back()])) needed.pop_back();
      if (!needed.empty()) {
        waiting[needed.back()].push_back(next);
        continue;
      }
      is_placed[next] = true;
      order.push_back(&graph.nodes[next]);
      candidates.insert(candidates.end(), waiting[next].rbegin(), waiting[next].rend());
    }
  }
  for (size_t i = 0; i < count; ++i) {
    if (!is_placed[i]) order.push_back(&graph.nodes[i]);
  }
  return order;
}

}  // namespace gradscope::onnx
