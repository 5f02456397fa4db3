#include "core/runtime/session.h"

#include <algorithm>
#include <utility>

#include "core/runtime/feeds.h"
#include "core/runtime/lower.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

constexpr size_t kMaxCachedRuns = 16;

}  // namespace

struct PreparedRun::Parts {
  std::shared_ptr<SessionState> state;
  Request request;
  PlanCache plans;
  std::vector<bool> is_streamed;
  std::vector<Tensor> inputs;
};

PreparedRun::PreparedRun(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
PreparedRun::PreparedRun(PreparedRun&& other) noexcept = default;
PreparedRun& PreparedRun::operator=(PreparedRun&& other) noexcept = default;
PreparedRun::~PreparedRun() = default;

const Outputs& PreparedRun::feeds() const { return parts_->request.inputs; }

bool PreparedRun::streams(size_t feed) const { return parts_->is_streamed[feed]; }

void PreparedRun::run(std::span<const Tensor> values, std::vector<Tensor>& results) {
  auto& [state, request, plans, is_streamed, inputs] = *parts_;
  require(values.size() == feeds().size(), "this run takes ", feeds().size(), " feeds, but got ", values.size());
  for (Tensor& stale : results) state->pool.give(stale);
  results.resize(request.fetches.size());
  inputs.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    inputs[i] = prepare_feed(request.inputs[i], values[i], state->float64_mode != nullptr);
  ++state->runs_started;
  plans.run(*state, inputs, results);
  for (size_t i = 0; i < results.size(); ++i) {
    if (!results[i]) request.fetches[i].node->refuse(Code::invalid_argument, "it lies on a branch that was not taken");
  }
}

Session::Session(const Graph& graph, SessionOptions options)
    : state_(std::make_shared<SessionState>(SessionState{.graph = graph, .options = options})) {}
Session::Session(Session&& other) noexcept = default;
Session& Session::operator=(Session&& other) noexcept = default;
Session::~Session() = default;

const Graph& Session::graph() const { return state_->graph; }

void Session::recycle(std::vector<Tensor>& results) {
  for (Tensor& result : results) state_->pool.give(result);
  results.clear();
}

PreparedRun Session::prepare(const Outputs& fetches, const Outputs& feeds, const Nodes& targets) {
  for (const Output fetch : fetches) {
    graph().check_owns(fetch);
    graph().check_visible(fetch.node);
    if (fetch.dtype() == DType::variant) {
      fetch.node->refuse(Code::invalid_argument, "a list cannot be fetched; fetch a TensorListStack of it");
    }
  }
  for (const Node* target : targets) graph().check_visible(target);
  check_feedable(graph(), feeds);
  Request request{.inputs = feeds, .fetches = fetches, .targets = targets};
  const PrunedGraph pruned(request);
  pruned.check_runnable();
  Plan plan = lower(request, pruned, *state_);
  std::vector<bool> is_streamed = find_streamed_inputs(plan);
  return PreparedRun(std::make_unique<PreparedRun::Parts>(
      PreparedRun::Parts{state_, std::move(request), PlanCache(std::move(plan)), std::move(is_streamed)}));
}

std::vector<Tensor> Session::run(const Outputs& fetches, const std::vector<Feed>& feeds, const Nodes& targets) {
  Outputs fed;
  std::vector<Tensor> values;
  for (const Feed& feed : feeds) {
    graph().check_owns(feed.output);
    fed.push_back(feed.output);
    values.push_back(feed_tensor(feed));
  }

  if (std::exchange(rollbacks_seen_, graph().rollbacks()) != graph().rollbacks()) recent_.clear();
  const auto found = std::ranges::find_if(recent_, [&](const PreparedRun& run) {
    const Request& request = run.parts_->request;
    return request.fetches == fetches && request.inputs == fed && request.targets == targets;
  });
  if (found == recent_.end()) {
    recent_.push_back(prepare(fetches, fed, targets));
    if (recent_.size() > kMaxCachedRuns) recent_.erase(recent_.begin());
  } else {
    std::rotate(found, found + 1, recent_.end());
  }

  std::vector<Tensor> results;
  recent_.back().run(values, results);
  for (Tensor& result : results) {
    if (result.is_shared()) result = result.clone();
  }
  return results;
}

std::vector<Tensor> Session::run_observed(Observer& observer, const Outputs& fetches, const std::vector<Feed>& feeds,
                                          const Nodes& targets) {
  const SessionState::Attached attached(state_->observer, observer);
  return run(fetches, feeds, targets);
}

}  // namespace gradscope
