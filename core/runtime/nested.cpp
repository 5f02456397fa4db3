#include "core/runtime/nested.h"

#include <algorithm>
#include <utility>

#include "core/graph/bodies.h"
#include "core/runtime/lower.h"
#include "core/runtime/routine.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

/// As in TensorFlow: a scalar counts if it is not zero, and anything else if it is not empty.
bool is_true(const Tensor& predicate) {
  return predicate.rank() == 0 ? predicate.number_at(0) != 0 : predicate.size() > 0;
}

class BodyRunner {
 public:
  explicit BodyRunner(Request request) : request_(std::move(request)) {}

  size_t result_count() const { return request_.fetches.size(); }

  /// Takes from `inputs`, which are the params' values and then the captures'.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results) {
    if (!routine_) {
      const Pruned pruned(request_);
      pruned.check_runnable();
      routine_.emplace(lower(request_, pruned, state));
    }
    for (size_t i = 0; state.observer && i < request_.body->params.size(); ++i) {
      state.observer->ran(*request_.body->params[i].node, {}, inputs.subspan(i, 1));
    }
    routine_->run(state, inputs, results);
  }

 private:
  Request request_;
  std::optional<Routine> routine_;
};

/// A call is a branch with one side.
class CallOrBranch final : public Action {
 public:
  CallOrBranch(const Node& owner, const Pruned& around) : first_operand_(first_operand(owner)) {
    for (const auto& body : owner.bodies) sides_.emplace_back(around.request_for(*body));
    for (const Output output : owner.all_outputs()) {
      if (around.is_used(output)) used_.push_back(static_cast<size_t>(output.index));
    }
  }

  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    BodyRunner& side = sides_[first_operand_ == 0 || is_true(inputs[0]) ? kThen : kElse];
    side.run(state, inputs.subspan(first_operand_), outputs.first(used_.size()));
    for (size_t i = used_.size(); i-- > 0;) std::swap(outputs[i], outputs[used_[i]]);
  }

  bool stands_for_node() const override { return true; }

 private:
  size_t first_operand_;
  std::vector<BodyRunner> sides_;
  std::vector<size_t> used_;
};

class WhileLoop final : public Action {
 public:
  WhileLoop(const Node& owner, const Pruned& around)
      : owner_(owner),
        condition_(around.request_for(*owner.bodies[kLoopCond])),
        body_(around.request_for(*owner.bodies[kLoopBody])) {}

  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    if (std::exchange(run_counted_, state.runs_started) != state.runs_started) trips_in_run_ = 0;
    const auto variables = static_cast<ptrdiff_t>(body_.result_count());
    std::vector<Tensor> arguments(inputs.size());
    std::ranges::move(inputs, outputs.begin());
    int64_t trips = 0;
    for (Tensor goes_on;; ++trips) {
      std::ranges::copy(outputs, arguments.begin());
      condition_.run(state, arguments, {&goes_on, 1});
      const bool is_done = !is_true(goes_on);
      state.pool.give(goes_on);
      if (is_done) break;
      count_trip(state);
      // The variables are moved, so that the body can overwrite them and grow a list in place.
      std::move(outputs.begin(), outputs.begin() + variables, arguments.begin());
      std::copy(outputs.begin() + variables, outputs.end(), arguments.begin() + variables);
      body_.run(state, arguments, outputs.first(body_.result_count()));
    }
    if (state.observer) state.observer->looped(owner_, trips);
  }

  bool stands_for_node() const override { return true; }

 private:
  /// Counted over the whole run, so that an endless loop around this one ends as soon.
  void count_trip(const SessionState& state) {
    if (++trips_in_run_ <= state.options.max_iterations) return;
    fail(Code::resource_exhausted, "the loop is past the limit of ", state.options.max_iterations,
         " trips in one run; check its condition, or raise the session's maxIterations");
  }

  const Node& owner_;
  BodyRunner condition_;
  BodyRunner body_;
  uint64_t run_counted_ = 0;
  int64_t trips_in_run_ = 0;
};

}  // namespace

std::shared_ptr<Action> nested_action(const Node& owner, const Pruned& around) {
  if (owner.def->control == Control::loop) return std::make_shared<WhileLoop>(owner, around);
  return std::make_shared<CallOrBranch>(owner, around);
}

}  // namespace gradscope
