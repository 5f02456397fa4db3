#include "core/base/variable.h"
#include "core/graph/variables.h"
#include "core/runtime/feeds.h"
#include "core/runtime/session_state.h"

namespace gradscope {

std::vector<std::pair<Output, Tensor>> Session::variables() const {
  std::vector<std::pair<Output, Tensor>> values;
  for (const Node* node : graph().nodes()) {
    if (!declares_variable(*node)) continue;
    const auto found = state_->variables.find(variable_key(*node));
    if (found == state_->variables.end() || !graph().find(found->second.declaration)) continue;
    if (const Tensor& value = Variable::of(found->second.handle).value_if_any())
      values.emplace_back(node->output(), value);
  }
  return values;
}

void Session::set_variables(const std::vector<Feed>& values) {
  std::vector<std::pair<Variable*, Tensor>> checked;
  for (const Feed& feed : values) {
    graph().check_owns(feed.output);
    const Node& node = *feed.output.node;
    if (!declares_variable(node)) node.refuse(Code::invalid_argument, "it is not a variable, so it can only be fed");
    const auto& [variable, value] = checked.emplace_back(&Variable::of(state_->variable(node)), feed_tensor(feed));
    try {
      variable->check_assignable(value);
    } catch (Error& error) {
      error.blame(node.name, node.op);
      throw;
    }
  }
  for (auto& [variable, value] : checked) variable->assign(std::move(value));
}

SessionSnapshot Session::snapshot() const {
  SessionSnapshot snapshot;
  snapshot.source_ = state_;
  snapshot.draws_ = state_->draws;
  for (const auto& [key, stored] : state_->variables) {
    const Tensor& handle = stored.handle;
    snapshot.handles_and_values_[handle.storage().get()] = {handle, Variable::of(handle).value_if_any()};
  }
  return snapshot;
}

void Session::roll_back(const SessionSnapshot& snapshot) {
  require(snapshot.source_.lock() == state_, "The snapshot is of another session; copy variables with setVariables");
  restore(snapshot);
}

void Session::restore(SessionSnapshot snapshot) noexcept {
  state_->draws = std::move(snapshot.draws_);
  for (const auto& [key, stored] : state_->variables) {
    const auto found = snapshot.handles_and_values_.find(stored.handle.storage().get());
    static_cast<Variable&>(*stored.handle.storage())
        .reset(found == snapshot.handles_and_values_.end() ? Tensor() : std::move(found->second.second));
  }
}

}  // namespace gradscope
