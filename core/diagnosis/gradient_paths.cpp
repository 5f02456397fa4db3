#include "core/diagnosis/gradient_paths.h"

#include <algorithm>
#include <utility>

#include "core/diagnosis/op_roles.h"
#include "core/graph/bodies.h"
#include "core/graph/op_def.h"

namespace gradscope {

bool holds_floats(Output tensor) { return kFloats.contains(gradient_spec(tensor).dtype); }

GradientPaths::GradientPaths(Output loss, const Outputs& xs, const Outputs& fed) : xs_(xs), flow_({loss}, xs) {
  std::vector<std::pair<Output, size_t>> path;
  const auto enter = [&](Output tensor) {
    const auto [entry, is_new] = tensors_.try_emplace(tensor);
    if (!is_new) return;
    if (std::ranges::count(fed, tensor) == 0) entry->second.edges = gradscope::edges_into(tensor);
    path.emplace_back(tensor, 0);
  };
  enter(loss);
  while (!path.empty()) {
    const auto [tensor, next] = path.back();
    Entry& entry = tensors_[tensor];
    if (next == entry.edges.size()) {
      entry.position = order_.size();
      order_.push_back(tensor);
      path.pop_back();
      continue;
    }
    ++path.back().second;
    enter(entry.edges[next].from);
    tensors_[entry.edges[next].from].users.push_back(tensor);
  }
  classify(fed);
}

void GradientPaths::classify(const Outputs& fed) {
  Outputs waiting;
  std::ranges::copy_if(fed, std::back_inserter(waiting),
                       [&](Output each) { return contains(each) && !declares_variable(*each.node); });
  while (!waiting.empty()) {
    Entry& entry = tensors_[waiting.back()];
    waiting.pop_back();
    if (std::exchange(entry.follows_data, true)) continue;
    std::ranges::copy_if(entry.users, std::back_inserter(waiting),
                         [](Output user) { return !user.node->def || !user.node->def->needs_only_shapes; });
  }

  for (const Output tensor : order_) {
    Entry& entry = tensors_[tensor];
    if (!holds_floats(tensor)) continue;
    if (declares_variable(*tensor.node) || tensor.node->op == "Const") {
      entry.weight = tensor;
    } else if (const Output source = passed_from(tensor); source && contains(source)) {
      entry.weight = tensors_[source].weight;
    } else if (!entry.follows_data && !activation_of(*tensor.node) &&
               std::ranges::count_if(entry.edges, holds_floats, &Edge::from) == 1) {
      entry.weight = tensors_[std::ranges::find_if(entry.edges, holds_floats, &Edge::from)->from].weight;
    }
  }
}

std::unordered_set<Output> GradientPaths::upstream_of(Outputs ends,
                                                      const std::function<bool(const Edge&)>& passes) const {
  std::unordered_set<Output> reached(ends.begin(), ends.end());
  while (!ends.empty()) {
    const Output tensor = ends.back();
    ends.pop_back();
    for (const Edge& edge : edges_into(tensor)) {
      if (carries(edge) && (!passes || passes(edge)) && reached.insert(edge.from).second) ends.push_back(edge.from);
    }
  }
  return reached;
}

Outputs GradientPaths::upstream_xs(const Outputs& ends) const {
  const std::unordered_set<Output> reached = upstream_of(ends);
  Outputs found;
  std::ranges::copy_if(xs_, std::back_inserter(found), [&](Output x) { return reached.contains(x); });
  return found;
}

}  // namespace gradscope
