#include "core/runtime/control_flow.h"

#include <algorithm>
#include <utility>

#include "core/base/tensor_list.h"
#include "core/base/variable.h"
#include "core/graph/bodies.h"
#include "core/runtime/float64_mode.h"
#include "core/runtime/plan_cache.h"
#include "core/runtime/session_state.h"

namespace gradscope {
namespace {

/// As in TensorFlow, a scalar is true if it is not zero, and any other tensor is true if it is not empty.
bool is_true(const Tensor& predicate) {
  return predicate.rank() == 0 ? predicate.number_at(0) != 0 : predicate.size() > 0;
}

/// Runs one body of a branch or loop. It makes the body's plan when the body first runs.
class BodyRunner {
 public:
  BodyRunner(const Body& body, const PrunedGraph& around, std::vector<SharedVariable> shared)
      : request_(around.request_for(body)), shared_(std::move(shared)), fetched_(request_.fetches.size()) {
    const Outputs saved = around.saved_by(*body.owner);
    for (size_t list = 0; list < saved.size(); ++list) {
      if (is_within(saved[list].node->inside, &body)) own_lists_.push_back(list);
    }
  }

  size_t result_count() const { return fetched_.size() - own_lists_.size(); }

  /// Runs the body once, and appends the values that it saves to `lists`. `inputs` holds the params, the captures and
  /// the shared variables, in that order, and is left empty.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> results, std::span<Tensor> lists) {
    if (!plans_) {
      const PrunedGraph pruned(request_);
      pruned.check_runnable();
      plans_.emplace(lower(request_, pruned, state, shared_));
    }
    for (size_t i = 0; state.observer && i < request_.body->params.size(); ++i) {
      state.observer->ran(*request_.body->params[i].node, {}, inputs.subspan(i, 1));
    }
    plans_->run(state, inputs, fetched_);
    std::move(fetched_.begin(), fetched_.begin() + static_cast<ptrdiff_t>(result_count()), results.begin());
    for (size_t i = 0; i < own_lists_.size(); ++i) {
      TensorList::edit(lists[own_lists_[i]]).push_back(std::move(fetched_[result_count() + i]));
    }
  }

 private:
  Request request_;
  std::vector<SharedVariable> shared_;
  /// The positions, among the owner's lists of saved values, of the lists that this body appends to.
  std::vector<size_t> own_lists_;
  std::vector<Tensor> fetched_;
  std::optional<PlanCache> plans_;
};

/// What a branch and a loop have in common.
class ControlFlowAction : public Action {
 public:
  ControlFlowAction(const Node& owner, const PrunedGraph& around) : owner_(owner) {
    for (const Output saved : around.saved_by(owner)) {
      saved_dtypes_.push_back(spec_seen_from(owner.inside, saved).held_dtype);
    }
  }

  bool gives_node_outputs() const final { return true; }

 protected:
  const Node& owner() const { return owner_; }

  /// Starts an empty list for each saved tensor, and returns the lists. They are the step's last outputs.
  std::span<Tensor> start_lists(const SessionState& state, std::span<Tensor> outputs) const {
    const auto lists = outputs.last(saved_dtypes_.size());
    for (size_t i = 0; i < lists.size(); ++i) {
      lists[i] =
          TensorList::create(state.float64_mode ? widened(saved_dtypes_[i]) : saved_dtypes_[i], Shape::unknown(), 0);
    }
    return lists;
  }

 private:
  const Node& owner_;
  std::vector<DType> saved_dtypes_;
};

class Branch final : public ControlFlowAction {
 public:
  Branch(const Node& owner, const PrunedGraph& around, const std::vector<SharedVariable>& shared)
      : ControlFlowAction(owner, around) {
    for (const auto& body : owner.bodies) sides_.emplace_back(*body, around, shared);
    for (const Output output : owner.all_outputs()) {
      if (around.is_used(output)) used_.push_back(static_cast<size_t>(output.index));
    }
  }

  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    sides_[side_for(inputs[0])].run(state, inputs.subspan(1), outputs, start_lists(state, outputs));
    for (size_t i = used_.size(); i-- > 0;) std::swap(outputs[i], outputs[used_[i]]);
  }

 private:
  size_t side_for(const Tensor& selector) const {
    if (!is_case_) return is_true(selector) ? kThen : kElse;
    require(selector.rank() == 0, "branch_index must be a scalar, but has shape ", selector.shape());
    const auto index = selector.scalar<int32_t>();
    return index >= 0 && index < std::ssize(sides_) ? static_cast<size_t>(index) : sides_.size() - 1;
  }

  bool is_case_ = is_case(owner());
  std::vector<BodyRunner> sides_;
  std::vector<size_t> used_;
};

class WhileLoop final : public ControlFlowAction {
 public:
  WhileLoop(const Node& owner, const PrunedGraph& around, const std::vector<SharedVariable>& shared)
      : ControlFlowAction(owner, around),
        condition_(*owner.bodies[kLoopCond], around, shared),
        body_(*owner.bodies[kLoopBody], around, shared) {
    size_t position = owner.inputs.size();
    for (const SharedVariable& variable : shared) {
      if (variable.has_snapshot) snapshots_.push_back(++position);
      ++position;
    }
  }

  /// `inputs` holds the loop's variables from trip to trip.
  void run(SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) override {
    if (std::exchange(run_counted_, state.runs_started) != state.runs_started) trips_in_run_ = 0;
    const auto variables = inputs.first(body_.result_count());
    const auto lists = start_lists(state, outputs);
    std::vector<Tensor> arguments(inputs.size());
    Observer::TripCounter trips(state.observer);
    for (Tensor predicate;; trips.count_one()) {
      std::ranges::copy(inputs, arguments.begin());
      condition_.run(state, arguments, {&predicate, 1}, {});
      const bool is_done = !is_true(predicate);
      state.pool.give(predicate);
      if (is_done) break;
      count_trip(state);
      renew_snapshots(*owner().bodies[kLoopCond], inputs);
      // The variables are moved, so that the body can overwrite them and grow a list in place.
      std::ranges::copy(inputs.subspan(variables.size()), std::ranges::move(variables, arguments.begin()).out);
      body_.run(state, arguments, variables, lists);
      renew_snapshots(*owner().bodies[kLoopBody], inputs);
    }
    for (size_t i = 0; i < owner().outputs.size(); ++i) {
      // A VariableV2 that is passed through comes out as its value.
      const bool is_read = inputs[i].dtype() == DType::resource && owner().outputs[i].dtype != DType::resource;
      if (is_read) inputs[i] = Tensor(Variable::of(inputs[i]).value_if_any());
      outputs[i] = std::move(inputs[i]);
    }
    if (state.observer) state.observer->looped(owner(), trips.count());
  }

 private:
  /// Counts a trip against the limit. The count covers the whole run, so nesting loops does not multiply the limit.
  void count_trip(const SessionState& state) {
    if (++trips_in_run_ <= state.options.max_iterations) return;
    fail(Code::resource_exhausted, "the loop is past the limit of ", state.options.max_iterations,
         " trips in one run; check its condition, or raise the session's maxIterations");
  }

  /// Takes new snapshots after a body that writes variables, because whatever the loop runs next must see those writes.
  void renew_snapshots(const Body& finished, std::span<Tensor> inputs) const {
    if (snapshots_.empty() || std::ranges::none_of(finished.effects, &Node::writes)) return;
    for (const size_t position : snapshots_) inputs[position] = Variable::of(inputs[position - 1]).fork();
  }

  BodyRunner condition_;
  BodyRunner body_;
  /// The positions of the inputs that are snapshots. Each follows the handle of its variable.
  std::vector<size_t> snapshots_;
  uint64_t run_counted_ = 0;
  int64_t trips_in_run_ = 0;
};

}  // namespace

std::shared_ptr<Action> control_flow_action(const Node& owner, const PrunedGraph& around,
                                            const std::vector<SharedVariable>& shared) {
  if (owner.def->control == Control::loop) return std::make_shared<WhileLoop>(owner, around, shared);
  return std::make_shared<Branch>(owner, around, shared);
}

}  // namespace gradscope
