#include "core/diagnosis/culprit.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_set>

#include "core/base/variable.h"
#include "core/diagnosis/non_finite_log.h"
#include "core/graph/bodies.h"
#include "core/graph/cloner.h"
#include "core/runtime/feeds.h"
#include "core/runtime/float64_mode.h"

namespace gradscope {
namespace {

/// A node in a loop is checked on at most this many of its trips, chosen at random.
constexpr size_t kMaxTripsChecked = 8;
constexpr size_t kMaxCustomTripsChecked = 256;

/// One run of a node, with the values that are needed to repeat it alone.
struct NodeRun {
  struct Given {
    Output tensor;
    Tensor value;
    bool is_varied;
  };
  /// The node comes first. If it is an IdentityN with a custom gradient, the forward nodes that it covers follow.
  Nodes nodes;
  std::vector<Given> inputs;
  Outputs outputs;
};

bool lies_in_custom_gradient(const Node& node) {
  for (const Body* body = node.inside; body; body = body->parent) {
    if (body->owner && body->owner->custom_gradient) return true;
  }
  return false;
}

/// Records the runs of the nodes that have a gradient rule of their own and depend on an x.
class NodeRunRecorder final : public Observer {
 public:
  struct History {
    std::vector<NodeRun> kept;
    uint64_t count = 0;
  };

  NodeRunRecorder(const Outputs& xs, const std::vector<Feed>& feeds) : varied_(xs.begin(), xs.end()) {
    for (const Feed& feed : feeds) values_[feed.output] = feed_tensor(feed);
  }

  void ran(const Node& node, std::span<const Tensor> /*inputs*/, std::span<const Tensor> outputs) override {
    const bool depends = depends_on_x(node);
    for (const Output output : node.all_outputs()) {
      const auto index = static_cast<size_t>(output.index);
      if (depends) varied_.insert(output);
      // A list is not kept, since each later change to it would then make a copy.
      if (index < outputs.size() && outputs[index] && output.dtype() != DType::variant)
        values_[output] = outputs[index];
    }
    const bool only_passes_on = !node.bodies.empty() || node.inputs.empty() || is_saved_values(node);
    if (!depends || (only_passes_on && !node.custom_gradient) || lies_in_custom_gradient(node)) return;

    History& history = histories[&node];
    if (history.count++ == 0) order.push_back(&node);
    const size_t most = node.custom_gradient ? kMaxCustomTripsChecked : kMaxTripsChecked;
    if (history.kept.size() < most) {
      history.kept.push_back(record_run(node));
    } else if (const uint64_t place = splitmix64(history.count) % history.count; place < most) {
      history.kept[static_cast<size_t>(place)] = record_run(node);
    }
  }

  Nodes order;
  std::map<const Node*, History> histories;
  /// These nodes are covered by the custom gradient of a later node, and so are not checked alone.
  std::unordered_set<const Node*> covered;

 private:
  bool depends_on_x(const Node& node) const {
    const auto is_varied = [&](Output tensor) { return varied_.contains(tensor); };
    if (const Output operand = node.outputs.empty() ? Output() : param_operand(node.output())) {
      const Node& owner = *node.inside->owner;
      const size_t position = param_position(node.output()).value_or(0);
      return is_varied(operand) ||
             (owner.def->control == Control::loop && is_varied(owner.bodies[kLoopBody]->results[position]));
    }
    const auto gives_varied = [&](const auto& body) { return std::ranges::any_of(body->results, is_varied); };
    return !node.def->needs_only_shapes &&
           (std::ranges::any_of(node.inputs, is_varied) || std::ranges::any_of(node.bodies, gives_varied));
  }

  Tensor value_of(Output tensor) const {
    const auto found = values_.find(tensor);
    if (found == values_.end()) return {};
    return found->second.dtype() == DType::resource ? Variable::of(found->second).value_if_any() : found->second;
  }

  NodeRun record_run(const Node& node) {
    NodeRun node_run{.nodes = {&node}};
    std::unordered_set<Output> seen;
    const auto take = [&](Output tensor, bool may_vary) {
      const Tensor value = value_of(tensor);
      if (!value || !seen.insert(tensor).second) return;
      node_run.inputs.push_back(
          {tensor, value, may_vary && varied_.contains(tensor) && kFloats.contains(value.dtype())});
    };
    // TensorFlow puts a custom gradient on an IdentityN that takes the forward function's results, then its inputs.
    const CustomGradient* rule = node.custom_gradient.get();
    const bool wraps_forward_nodes = rule && node.op == "IdentityN";
    Outputs waiting;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (wraps_forward_nodes && !rule->dxs[i]) {
        waiting.push_back(node.inputs[i]);
      } else {
        take(node.inputs[i], true);
      }
    }
    for (const Output output : node.all_outputs()) {
      const auto index = static_cast<size_t>(output.index);
      const bool has_rule = !rule || (index < rule->dys.size() && !(wraps_forward_nodes && rule->dxs[index]));
      if (has_rule && kFloats.contains(output.dtype()) && value_of(output)) node_run.outputs.push_back(output);
    }
    while (!waiting.empty()) {
      const Output tensor = waiting.back();
      waiting.pop_back();
      if (!varied_.contains(tensor) || tensor.node->inputs.empty() || tensor.node->inside != node.inside) {
        take(tensor, false);
      } else if (seen.insert(tensor).second) {
        node_run.nodes.push_back(tensor.node);
        covered.insert(tensor.node);
        waiting.insert(waiting.end(), tensor.node->inputs.begin(), tensor.node->inputs.end());
      }
    }
    for (const Output capture : rule ? rule->captures : Outputs()) {
      const bool is_own =
          capture.node == &node || (is_call(node) && is_within(capture.node->inside, node.bodies[0].get()));
      if (!is_own) take(capture, false);
    }
    return node_run;
  }

  std::unordered_set<Output> varied_;
  std::map<Output, Tensor> values_;
};

/// Checks a scratch copy of the node, whose inputs are fed.
Outcome check_alone(Graph& graph, const NodeRun& node_run, double tolerance) {
  if (node_run.outputs.empty() || std::ranges::none_of(node_run.inputs, &NodeRun::Given::is_varied)) {
    return Outcome::agrees;
  }
  const Graph::Transaction never_committed(graph);
  const Scope scope = graph.root().sub_scope("checked_alone");
  Cloner cloner(scope, [&](const Node& node) { return std::ranges::count(node_run.nodes, &node) > 0; },
                {.place = [](const Scope& around, const Node&) { return around; }});
  const auto is_copied = [&](const Node* node) { return std::ranges::count(node_run.nodes, node) > 0; };
  // Mapping a control input makes the cloner drop it, so the copy waits for no node outside itself.
  for (const Node* node : node_run.nodes) {
    for (const Node* control : node->control_inputs) {
      if (!is_copied(control)) cloner.map({control, 0}, {control, 0});
    }
  }
  Outputs xs;
  std::vector<Feed> feeds;
  for (const auto& [tensor, value, is_varied] : node_run.inputs) {
    const bool is_handle = tensor.dtype() == DType::resource;
    if (!is_varied && !is_handle) {
      cloner.map(tensor, scope.constant(value));
      continue;
    }
    const Attrs attrs{{"dtype", value.dtype()}, {"shape", value.shape()}};
    const Output source = scope.add_op(is_handle ? "VarHandleOp" : "Placeholder", {}, attrs).output();
    cloner.map(tensor, source);
    feeds.push_back({source, value});
    if (is_varied) xs.push_back(source);
  }
  Session session(graph);
  Objective objective(graph, session, cloner.copy(node_run.outputs), xs, feeds);
  const int64_t most_elements = node_run.nodes[0]->custom_gradient && objective.work() < 1e5 ? 64 : 1;
  return compare_gradient(objective, {.tolerance = tolerance, .most_elements = most_elements}).outcome;
}

/// Whether holding a node's result constant changes the slope at the worst element. For example, it does not for the
/// StopGradient on the maximum that a softmax subtracts.
bool affects_worst(Graph& graph, Session& session, const Objective& whole, const ComparisonSummary& summary,
                   const Node& node, const Tensor& result) {
  if (summary.outcome < Outcome::wrong || skip_calls(node.inside) || node.is_replaced) return true;
  std::vector<Feed> feeds = whole.feeds();
  feeds.push_back({node.output(), result});
  const Comparison& worst = summary.comparisons[summary.worst];
  Objective held(graph, session, whole.ys(), {worst.x}, feeds);
  const Objective::Perturbation perturbation = held.perturbation_of(0, summary.worst_element.position);
  const double before = worst.numeric * perturbation.distance;
  const double limit = std::abs(worst.numeric - worst.analytic) * perturbation.distance / 100;
  return !(std::abs(held.slope_along({&perturbation, 1}, {.expected = before, .goal = limit}).value - before) <= limit);
}

/// Follows NaNs and infinities through the nodes of a gradient, each back to the rule that made it.
class NonFiniteRuleTracker final : public Observer {
 public:
  explicit NonFiniteRuleTracker(uint32_t first_id) : first_id_(first_id) {}

  void ran(const Node& node, std::span<const Tensor> /*inputs*/, std::span<const Tensor> outputs) override {
    if (node.id < first_id_) return;
    const auto is_bad = [](const Tensor& tensor) { return first_non_finite(tensor).has_value(); };
    const Node* maker = nullptr;
    for (const Output input : node.inputs) {
      const auto found = makers_.find(input.node);
      if (!maker && found != makers_.end()) maker = found->second;
    }
    // A value that crosses into or out of a body, or comes out of a list, is not made there.
    const bool only_carries = !node.bodies.empty() || node.inputs.empty() || node.inputs[0].dtype() == DType::variant;
    const bool is_list = !node.outputs.empty() && node.outputs[0].dtype == DType::variant;
    if (std::ranges::none_of(outputs, is_bad)) {
      if (!is_list) maker = nullptr;
    } else if (!maker && !only_carries) {
      maker = node.origin && node.origin->id < first_id_ ? node.origin : nullptr;
    } else if (!maker && node.op != "Const" && node.op != "TensorListPopBack") {
      maker = latest;
    }
    makers_[&node] = maker;
    if (maker) latest = maker;
  }

  /// This is the forward node behind the latest NaN or infinity. The gradient of x is computed last, so after the run
  /// this is the node to blame for it.
  const Node* latest = nullptr;

 private:
  uint32_t first_id_;
  std::unordered_map<const Node*, const Node*> makers_;
};

}  // namespace

std::string_view reason_for_no_gradient(const Node& node) {
  const OpDef* rules = node.custom_gradient ? nullptr : gradient_rules_of(node);
  if (!rules || (rules->gradient_condition && rules->gradient_condition(node))) return {};
  return rules->no_gradient_reason;
}

RuleFindings check_rules(Graph& graph, Session& session, Objective& whole, const ComparisonSummary& summary) {
  Outputs xs;
  for (const Objective::Operand& operand : whole.operands()) {
    if (summary.outcome < Outcome::kinked || operand.x == summary.comparisons[summary.worst].x) xs.push_back(operand.x);
  }
  NodeRunRecorder recorder(xs, whole.feeds());
  whole.observe(recorder);
  Nodes nodes(recorder.order.rbegin(), recorder.order.rend());
  // The likeliest culprits come first: custom gradients, then nodes that stop the gradient, then the ops' own rules.
  const auto rest =
      std::ranges::stable_partition(nodes, [](const Node* node) { return node->custom_gradient != nullptr; });
  std::ranges::stable_partition(rest, [](const Node* node) { return !reason_for_no_gradient(*node).empty(); });

  RuleFindings findings;
  for (const Node* node : nodes) {
    // The ops on lists only move items, so they are not checked.
    const auto is_list = [](Output input) { return input.dtype() == DType::variant; };
    if (recorder.covered.contains(node)) continue;
    if (summary.outcome == Outcome::agrees && !node->custom_gradient) break;
    if (!node->custom_gradient && std::ranges::any_of(node->inputs, is_list)) continue;
    for (const NodeRun& node_run : recorder.histories[node].kept) {
      std::optional<Outcome> outcome;
      try {
        outcome = check_alone(graph, node_run, summary.tolerance);
      } catch (const Error& error) {
        if (error.code() == Code::resource_exhausted) throw;
      }
      if (outcome == Outcome::wrong || outcome == Outcome::suspect) {
        const bool only_stops = node->op == "StopGradient";
        if (only_stops && !affects_worst(graph, session, whole, summary, *node, node_run.inputs[0].value)) break;
        findings.wrong = &node->shown();
        return findings;
      }
      if (outcome == Outcome::kinked && !findings.kinked) findings.kinked = &node->shown();
      // An ordinary op whose result barely moves has a slope near 0, but a custom gradient may still be wrong.
      const bool is_doubtful = !outcome || (node->custom_gradient && outcome != Outcome::agrees);
      if (is_doubtful && !findings.unconfirmed) findings.unconfirmed = &node->shown();
    }
  }
  return findings;
}

const Node* find_non_finite_rule(Graph& graph, Objective& objective, Output x) {
  NonFiniteRuleTracker observer(graph.next_id());
  objective.observe_gradient(x, observer);
  return observer.latest ? &observer.latest->shown() : nullptr;
}

}  // namespace gradscope
