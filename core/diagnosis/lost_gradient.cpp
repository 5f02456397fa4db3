// This file finds the xs that get no gradient although a path leads to them. It walks back from the loss, and stops at
// each edge that `why_lost` gives a cause for. The xs that are never reached are grouped under those causes, and the
// causes are reported in forward order until every such x is explained.
#include <algorithm>

#include "core/diagnosis/causes.h"
#include "core/diagnosis/op_roles.h"
#include "core/diagnosis/wording.h"

namespace gradscope {
namespace {

using Reason = Cause::Reason;

/// A cause, with the tensors that it keeps the gradient from.
struct Group {
  Cause cause;
  Outputs cut_off;
  /// These other nodes have the same fault.
  Nodes alike;
  Outputs affected;
};

void note_alike(Group& group, const Node* node) {
  if (node != group.cause.result.node && std::ranges::count(group.alike, node) == 0) group.alike.push_back(node);
}

/// Moves the blame to the earliest saturated node of the same op. The gradient is lost at the last saturated layer, but
/// the trouble starts at the first.
void blame_first_saturated(const DiagnosisInputs& context, Group& group) {
  const std::unordered_set<Output> behind = context.paths.upstream_of(group.cut_off);
  const Node* last = group.cause.result.node;
  for (const Output tensor : context.paths.order()) {
    if (!behind.contains(tensor) || tensor.node->op != last->op || !is_saturated(context, tensor)) continue;
    if (context.paths.position(tensor) < context.paths.position(group.cause.result)) {
      group.cause = {Reason::saturated, tensor, tensor.node->inputs[0]};
    }
    note_alike(group, tensor.node);
  }
  note_alike(group, last);
}

/// Whether two causes count as one fault. They do if they are at the same node, if both are zero weights or underflows,
/// or if both are saturations of the same op.
bool is_same_fault(const Cause& a, const Cause& b) {
  if (a.result.node == b.result.node) return true;
  const bool spreads =
      a.reason == Reason::zero_weights || (a.reason == Reason::saturated && a.result.node->op == b.result.node->op);
  return a.reason == b.reason && (spreads || a.reason == Reason::underflow);
}

std::vector<Group> group_by_cause(const DiagnosisInputs& context, const std::unordered_set<Output>& reached) {
  std::vector<Group> groups;
  // The walk goes backward from the loss, so that a group is named after the node where the gradient is first lost.
  for (auto tensor = context.paths.order().rbegin(); tensor != context.paths.order().rend(); ++tensor) {
    if (!reached.contains(*tensor)) continue;
    for (const Edge& edge : context.paths.edges_into(*tensor)) {
      const auto cause =
          context.paths.carries(edge) && !reached.contains(edge.from) ? why_lost(context, edge) : std::nullopt;
      if (!cause) continue;
      auto group = std::ranges::find_if(groups, [&](const Group& each) { return is_same_fault(each.cause, *cause); });
      if (group == groups.end()) group = groups.insert(group, {.cause = *cause});
      group->cut_off.push_back(edge.from);
      note_alike(*group, cause->result.node);
    }
  }
  return groups;
}

/// Adds to a group the xs that it costs their gradient indirectly. A fault often makes a later result all zeros, and
/// then the weights after that result get no gradient either.
void absorb_zero_results(Group& group, const std::vector<Group>& groups) {
  for (const Group& later : groups) {
    const auto suffers_later = [&](Output x) { return std::ranges::count(later.affected, x) > 0; };
    if (later.cause.reason == Reason::zero_result && std::ranges::all_of(group.affected, suffers_later))
      group.affected = later.affected;
  }
}

std::string alike_sentence(const Group& group) {
  std::vector<std::string> places;
  for (const Node* node : group.alike) {
    std::string place = place_phrase(*node);
    if (place != place_phrase(*group.cause.result.node) && std::ranges::count(places, place) == 0)
      places.push_back(std::move(place));
  }
  return places.empty() ? "" : cat(" The same goes for ", list_some(places, 3), ".");
}

}  // namespace

LostGradient find_lost_gradient(const DiagnosisInputs& context) {
  const GradientPaths& paths = context.paths;
  LostGradient lost{.reached =
                        paths.upstream_of({paths.loss()}, [&](const Edge& edge) { return !why_lost(context, edge); })};
  if (std::ranges::all_of(paths.xs(), [&](Output x) { return !paths.carries(x) || lost.reached.contains(x); }))
    return lost;

  std::vector<Group> groups = group_by_cause(context, lost.reached);
  for (Group& group : groups) {
    group.affected = paths.upstream_xs(group.cut_off);
    std::erase_if(group.affected, [&](Output x) { return lost.reached.contains(x); });
    if (group.cause.reason == Reason::saturated && !group.affected.empty()) blame_first_saturated(context, group);
  }
  std::erase_if(groups, [](const Group& group) { return group.affected.empty(); });
  // The earliest cause is reported first, since it can explain a later one, but not the other way round.
  const auto position = [&](const Group& group) {
    return paths.contains(group.cause.result) ? paths.position(group.cause.result) : 0;
  };
  for (std::unordered_set<Output> explained; !groups.empty();) {
    const auto first = std::ranges::min_element(groups, {}, position);
    absorb_zero_results(*first, groups);
    const bool is_saturation = first->cause.reason == Reason::saturated;
    const auto [seen, remedy] = explain_cause(context, first->cause);
    const bool is_total = std::ranges::all_of(first->affected, [&](Output x) {
      return !context.measured.gradient(x) || context.measured.gradient(x)->all.is_all_zero();
    });
    // The few results that are not saturated can still give a weight a large gradient.
    const Measured* result = is_saturation ? context.measured.value(first->cause.result) : nullptr;
    const bool is_partly_saturated = result && (result->active_elements > 0 || is_softmax(*first->cause.result.node));
    const char* remnant = is_partly_saturated ? "a gradient from only a few elements" : "almost no gradient";
    lost.findings.push_back(
        {.kind = is_saturation ? FindingKind::saturated : FindingKind::dead,
         .node = &first->cause.result.node->shown(),
         .message = as_sentence(cat(seen, alike_sentence(*first),
                                    affected_sentence(first->affected, is_total ? "no gradient" : remnant), remedy)),
         .affected = first->affected});
    // A group whose xs are all explained already is only a further symptom, and is dropped.
    explained.insert(first->affected.begin(), first->affected.end());
    std::erase_if(groups, [&](const Group& group) {
      return std::ranges::all_of(group.affected, [&](Output x) { return explained.contains(x); });
    });
  }
  return lost;
}

}  // namespace gradscope
