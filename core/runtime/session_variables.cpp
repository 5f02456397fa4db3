#include "core/base/variable.h"
#include "core/runtime/feeds.h"
#include "core/runtime/session_state.h"

namespace gradscope {

std::vector<std::pair<Output, Tensor>> Session::variables() const {
  std::vector<std::pair<Output, Tensor>> values;
  for (const Node* node : graph().nodes()) {
    if (!declares_variable(*node)) continue;
    const auto found = state_->variables.find(variable_key(*node));
    if (found != state_->variables.end() && Variable::of(found->second).is_initialized()) {
      values.emplace_back(node->output(), Variable::of(found->second).read());
    }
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

Session::Rehearsal::Rehearsal(Session& session) : state_(*session.state_), draws_(state_.draws) {
  for (const auto& [key, handle] : state_.variables) forks_.emplace(key, Variable::of(handle).fork());
}

Session::Rehearsal::~Rehearsal() {
  state_.draws = std::move(draws_);
  for (const auto& [key, handle] : state_.variables) {
    const auto fork = forks_.find(key);
    Variable::of(handle).copy_value(fork == forks_.end() ? nullptr : &Variable::of(fork->second));
  }
}

}  // namespace gradscope
