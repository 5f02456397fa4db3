#include <algorithm>
#include <utility>

#include "core/base/variable.h"
#include "core/graph/bodies.h"
#include "core/runtime/feeds.h"
#include "core/runtime/lower.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

class Tracer final : public Observer {
 public:
  Tracer(const PrunedGraph& pruned, const std::function<void(TraceEntry)>& take) : pruned_(pruned), take_(take) {}

  void ran(const Node& node, std::span<const Tensor> /*inputs*/, std::span<const Tensor> outputs) override {
    const std::optional<int64_t> trips = std::exchange(trips_, std::nullopt);
    if (!trip().empty() && ++times_listed_[&node] > kMaxTracedTrips) return;
    TraceEntry entry{.node = &node.shown(), .trips = trips, .trip = trip()};
    for (const Tensor& output : outputs.first(node.is_hidden_owner() ? 0 : node.outputs.size())) {
      const bool holds_value = output.dtype() == DType::resource && Variable::of(output).is_initialized();
      const Tensor& value = holds_value ? Variable::of(output).read() : output;
      entry.outputs.push_back(value && kValues.contains(value.dtype()) ? value : Tensor());
    }
    take_(std::move(entry));
  }

  void looped(const Node& /*loop*/, int64_t trips) override { trips_ = trips; }

  bool tolerates(const Node& node, const Error& error) override {
    if (skip_calls(node.inside)) return false;
    take_({.node = &node.shown(), .error = error});
    left_out_.insert(&node);
    return true;
  }

  bool skips(const Node& node) override {
    if (skip_calls(node.inside)) return false;
    const auto is_left_out = [&](const Node* other) { return left_out_.contains(other); };
    if (!left_out_.empty() && std::ranges::any_of(pruned_.dependencies(node), is_left_out)) left_out_.insert(&node);
    return is_left_out(&node);
  }

 private:
  const PrunedGraph& pruned_;
  const std::function<void(TraceEntry)>& take_;
  std::unordered_set<const Node*> left_out_;
  std::unordered_map<const Node*, size_t> times_listed_;
  std::optional<int64_t> trips_;
};

/// Returns the nodes that neither write a variable nor depend on a write.
Nodes nodes_without_writes(const Graph& graph, const Outputs& fed) {
  const PrunedGraph everything({.inputs = fed, .targets = graph.nodes(), .computes_unused = true});
  std::unordered_set<const Node*> needs_write;
  Nodes nodes;
  for (const Node* node : everything.order()) {
    const auto is_marked = [&](const Node* dependency) { return needs_write.contains(dependency); };
    // A replaced node is listed when its replacement runs.
    if (node->is_replaced) continue;
    if (is_write(*node) || std::ranges::any_of(everything.dependencies(*node), is_marked)) {
      needs_write.insert(node);
    } else {
      nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace

std::vector<TraceEntry> Session::trace(const std::vector<Feed>& feeds, const Nodes& targets) {
  std::vector<TraceEntry> entries;
  trace(feeds, targets, [&](TraceEntry entry) { entries.push_back(std::move(entry)); });
  return entries;
}

void Session::trace(const std::vector<Feed>& feeds, const Nodes& targets, const std::function<void(TraceEntry)>& take) {
  Request request{.targets = targets, .computes_unused = true};
  for (const Node* target : targets) graph().check_visible(target);
  for (const Feed& feed : feeds) request.inputs.push_back(feed.output);
  check_feedable(graph(), request.inputs);
  for (const Node* node : nodes_without_writes(graph(), request.inputs)) request.targets.push_back(node);

  std::vector<Tensor> inputs;
  for (const Feed& feed : feeds) {
    const Tensor value = feed_tensor(feed);
    inputs.push_back(prepare_feed(feed.output, value));
    if (feed.output.node->outputs.size() == 1) take({.node = feed.output.node, .outputs = {value}});
  }

  const PrunedGraph pruned(request);
  ++state_->runs_started;
  Tracer tracer(pruned, take);
  const SessionState::Attached attached(state_->observer, tracer);
  PlanCache(lower(request, pruned, *state_)).run(*state_, inputs, {});
}

}  // namespace gradscope
