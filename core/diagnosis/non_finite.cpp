#include "core/diagnosis/non_finite.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/base/variable.h"
#include "core/diagnosis/element.h"
#include "core/diagnosis/non_finite_log.h"
#include "core/diagnosis/non_finite_message.h"
#include "core/graph/bodies.h"
#include "core/graph/model_info.h"
#include "core/runtime/feeds.h"
#include "core/runtime/session_state.h"
#include "core/runtime/step.h"

namespace gradscope {
namespace {

using Entry = NonFiniteLog::Entry;

/// One NaN or infinity in the results of a logged step.
struct BadElement {
  NonFiniteLog::Source source;
  int64_t position = 0;

  explicit operator bool() const { return source.entry != nullptr; }
  const Tensor& tensor() const { return source.entry->results[source.result]; }
  double value() const { return tensor().number_at(position); }
};

/// Finds which element of a step's inputs caused a bad element of its results, for any op. It replaces every input
/// element that is not finite by 1, and runs the step again. It then restores those elements, by a binary search, until
/// the bad result comes back. The last element that had to be restored is the cause.
class CauseSearch {
 public:
  CauseSearch(SessionState& state, BadElement effect) : state_(state), effect_(effect), entry_(*effect.source.entry) {
    const std::vector<Tensor> inputs = floats_in(entry_.inputs);
    // Elements of the same kind as the result come first, so that a NaN is not blamed on an infinity beside its cause.
    for (const bool wants_nan : {is_nan_, !is_nan_}) {
      for (size_t input = 0; input < inputs.size(); ++input) {
        for (int64_t i = 0; entry_.sources[input].entry && i < inputs[input].size(); ++i) {
          const double value = inputs[input].number_at(i);
          if (!std::isfinite(value) && std::isnan(value) == wants_nan) suspects_.push_back({input, i});
        }
      }
    }
  }

  /// Returns the input element that is the cause, or none if the step gives the bad result from finite inputs too.
  BadElement find() {
    if (suspects_.empty() || reproduces_result(0)) return {};
    size_t too_few = 0;
    size_t enough = 1;
    while (enough < suspects_.size() && !reproduces_result(enough)) {
      too_few = std::exchange(enough, std::min(2 * enough, suspects_.size()));
    }
    while (enough - too_few > 1) {
      const size_t middle = (too_few + enough) / 2;
      (reproduces_result(middle) ? enough : too_few) = middle;
    }
    return {entry_.sources[suspects_[too_few].input], suspects_[too_few].position};
  }

 private:
  struct Suspect {
    size_t input;
    int64_t position;
  };

  /// Whether the bad result comes back when only the first `kept` suspects are left in the inputs.
  bool reproduces_result(size_t kept) {
    std::vector<Tensor> floats = floats_in(entry_.inputs);
    std::vector<Tensor> ones;
    ones.reserve(floats.size());
    for (const Tensor& tensor : floats) ones.push_back(Value(1).as(tensor.dtype()));
    for (const auto& [input, position] : std::span(suspects_).subspan(kept)) {
      Tensor& tensor = floats[input];
      if (tensor.is_shared()) tensor = tensor.clone();
      copy_elements(ones[input], 0, tensor, position, 1);
    }
    auto next = floats.begin();
    std::vector<Tensor> inputs;
    inputs.reserve(entry_.inputs.size());
    for (const Tensor& input : entry_.inputs)
      inputs.push_back(map_floats(input, [&](const Tensor&) { return *next++; }));
    std::vector<Tensor> variables;
    std::ranges::copy_if(inputs, std::back_inserter(variables),
                         [](const Tensor& t) { return t.dtype() == DType::resource; });

    const Node& node = *entry_.node;
    Step step{.node = &node};
    std::vector<Tensor> outputs(node.outputs.size());
    try {
      run_step(step, state_, inputs, outputs);
    } catch (const Error&) {
      return false;
    }
    if (node.writes) outputs.insert(outputs.end(), variables.begin(), variables.end());
    const std::vector<Tensor> results = floats_in(outputs);
    const size_t result = effect_.source.result;
    if (result >= results.size() || results[result].shape() != effect_.tensor().shape()) return false;
    const double value = results[result].number_at(effect_.position);
    return is_nan_ ? std::isnan(value) : !std::isfinite(value);
  }

  SessionState& state_;
  BadElement effect_;
  const Entry& entry_;
  bool is_nan_ = std::isnan(effect_.value());
  std::vector<Suspect> suspects_;
};

/// Returns a chain of elements that starts with `element`, in which each is caused by the next. The last one was given,
/// or was made from finite inputs.
std::vector<BadElement> follow_back(SessionState& state, BadElement element) {
  std::vector<BadElement> chain;
  while (element) {
    chain.push_back(element);
    const NonFiniteLog::Source alias = element.source.entry->aliases[element.source.result];
    element = alias.entry ? BadElement{alias, element.position} : CauseSearch(state, element).find();
  }
  return chain;
}

/// Returns the position in the chain of the element to blame, which is usually the last. If the chain ends in an
/// infinity that was meant as a mask, the NaN that came of it is blamed instead. A mask is an infinity in a constant,
/// or a −∞ that goes into a softmax and was not computed in half precision.
size_t find_blamed(const std::vector<BadElement>& chain) {
  const auto infinite = std::ranges::find_if(chain, [](const BadElement& each) { return std::isinf(each.value()); });
  if (infinite == chain.begin() || infinite == chain.end()) return chain.size() - 1;
  const Node& maker = *(infinite - 1)->source.entry->node;
  const Entry& first = *chain.back().source.entry;
  const bool may_be_overflow = kHalves.contains(chain.back().tensor().dtype()) && !first.inputs.empty();
  const bool is_mask = first.node->op == "Const" ||
                       (infinite->value() < 0 && !may_be_overflow && maker.op.find("Softmax") != std::string::npos);
  return is_mask ? static_cast<size_t>(infinite - 1 - chain.begin()) : chain.size() - 1;
}

NonFinite report(const std::vector<BadElement>& chain, bool reaches_end) {
  const size_t blamed = find_blamed(chain);
  const BadElement element = chain[blamed];
  const Entry& entry = *element.source.entry;
  const int output = entry.outputs[element.source.result];
  const Node& node = *entry.node;
  NonFinite found{.node = &node.shown(),
                  .index = coordinates_of(element.position, element.tensor().shape()),
                  .value = element.value(),
                  .trip = entry.trip};
  // An update has no output of its own, so the variable that it wrote is reported instead.
  found.source = (node.outputs.empty() ? node.inputs[0] : Output{&node, std::max(output, 0)}).shown();
  for (const Tensor& input : entry.inputs) {
    const Tensor& value = input && input.dtype() == DType::resource ? Variable::of(input).value_if_any() : input;
    found.inputs.push_back(value && kValues.contains(value.dtype()) ? value : Tensor());
  }
  for (size_t i = blamed + 1; reaches_end && i-- > 0;) {
    const Node& carrier = *chain[i].source.entry->node;
    const bool is_param = !carrier.outputs.empty() && param_position(carrier.output());
    if (!is_param || i == blamed) found.path.push_back(&carrier.shown());
  }
  if (blamed + 1 < chain.size()) found.mask = &chain.back().source.entry->node->shown();
  found.message = describe_non_finite(found, node) + source_line_sentence(node);
  return found;
}

/// Returns the first NaN among these results or, if they have none, the first infinity.
BadElement first_among(const std::vector<NonFiniteLog::Source>& sources) {
  for (const bool only_nan : {true, false}) {
    for (const NonFiniteLog::Source source : sources) {
      const auto position =
          source.entry ? first_non_finite(source.entry->results[source.result], only_nan) : std::nullopt;
      if (position) return {source, *position};
    }
  }
  return {};
}

/// Reports the first step that made a NaN or an infinity itself, for a run whose fetches and variables are all finite.
std::optional<NonFinite> report_masked(SessionState& state, const NonFiniteLog& log) {
  for (const Entry& entry : log.entries()) {
    for (size_t result = 0; !entry.inputs.empty() && result < entry.results.size(); ++result) {
      const BadElement element = entry.aliases[result].entry ? BadElement() : first_among({{&entry, result}});
      const bool has_cause = std::ranges::any_of(entry.sources, &NonFiniteLog::Source::entry);
      if (!element || (has_cause && !std::isnan(element.value()))) continue;
      const std::vector<BadElement> chain = follow_back(state, element);
      if (find_blamed(chain) == 0) return report(chain, false);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<NonFinite> explain_non_finite(Session& session, const Outputs& fetches, const std::vector<Feed>& feeds,
                                            const Nodes& targets) {
  NonFiniteLog log;
  std::vector<Feed> tensors;
  for (const Feed& feed : feeds) {
    session.graph().check_owns(feed.output);
    const Tensor value = feed_tensor(feed);
    log.note_feed(feed.output, value);
    tensors.push_back({feed.output, value});
  }
  const Session::SnapshotGuard guard(session);
  session.state().rewind_random_streams();
  std::vector<NonFiniteLog::Source> ends;
  try {
    session.run_observed(log, fetches, tensors, targets);
  } catch (const Error& error) {
    // If a CheckNumerics stopped the run, the value that it refused is the one to explain.
    const Node* failed = session.graph().find(error.node());
    if (!failed || failed->op != "CheckNumerics" || !log.source_of(failed->inputs[0]).entry) throw;
    ends.push_back(log.source_of(failed->inputs[0]));
  }
  for (const Output fetch : fetches) ends.push_back(log.source_of(fetch));
  BadElement end = first_among(ends);
  // If the fetches are finite, the values that the run wrote into variables are searched next.
  for (auto entry = log.entries().begin(); !end && entry != log.entries().end(); ++entry) {
    for (size_t i = 0; !end && entry->node->writes && entry->node->bodies.empty() && i < entry->results.size(); ++i) {
      end = first_among({{&*entry, i}});
    }
  }
  return end ? report(follow_back(session.state(), end), true) : report_masked(session.state(), log);
}

}  // namespace gradscope
