// Finds the xs that no gradient reaches though there is a path, and groups them under the causes.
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
  /// The other nodes with the same fault.
  Nodes alike;
  Outputs affected;
};

void note_alike(Group& group, const Node* node) {
  if (node != group.cause.result.node && std::ranges::count(group.alike, node) == 0) group.alike.push_back(node);
}

/// A saturated layer hides those before it from the gradient. The first of them is where the trouble starts.
void blame_first_saturated(const DiagnosisInputs& evidence, Group& group) {
  const std::unordered_set<Output> behind = evidence.paths.upstream_of(group.cut_off);
  const Node* last = group.cause.result.node;
  for (const Output tensor : evidence.paths.order()) {
    if (!behind.contains(tensor) || tensor.node->op != last->op || !is_saturated(evidence, tensor)) continue;
    if (evidence.paths.position(tensor) < evidence.paths.position(group.cause.result)) {
      group.cause = {Reason::saturated, tensor, tensor.node->inputs[0]};
    }
    note_alike(group, tensor.node);
  }
  note_alike(group, last);
}

/// Whether two causes are one fault: the same node, the same weights, or the same op saturated or zeroed twice.
bool is_same_fault(const Cause& a, const Cause& b) {
  if (a.result.node == b.result.node) return true;
  const bool spreads =
      a.reason == Reason::zero_weights || (a.reason == Reason::saturated && a.result.node->op == b.result.node->op);
  return a.reason == b.reason && (spreads || a.reason == Reason::underflow);
}

std::vector<Group> group_by_cause(const DiagnosisInputs& evidence, const std::unordered_set<Output>& reached) {
  std::vector<Group> groups;
  // From the loss backward, so that a group is named after the node at which the gradient is lost first.
  for (auto tensor = evidence.paths.order().rbegin(); tensor != evidence.paths.order().rend(); ++tensor) {
    if (!reached.contains(*tensor)) continue;
    for (const Edge& edge : evidence.paths.edges_into(*tensor)) {
      const auto cause =
          evidence.paths.carries(edge) && !reached.contains(edge.from) ? why_lost(evidence, edge) : std::nullopt;
      if (!cause) continue;
      auto group = std::ranges::find_if(groups, [&](const Group& each) { return is_same_fault(each.cause, *cause); });
      if (group == groups.end()) group = groups.insert(group, {.cause = *cause});
      group->cut_off.push_back(edge.from);
      note_alike(*group, cause->result.node);
    }
  }
  return groups;
}

/// A fault often makes a later result all zeros, which costs the weights after it their gradient too.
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

LostGradient find_lost_gradient(const DiagnosisInputs& evidence) {
  const GradientPaths& paths = evidence.paths;
  LostGradient lost{.reached =
                        paths.upstream_of({paths.loss()}, [&](const Edge& edge) { return !why_lost(evidence, edge); })};
  if (std::ranges::all_of(paths.xs(), [&](Output x) { return !paths.carries(x) || lost.reached.contains(x); }))
    return lost;

  std::vector<Group> groups = group_by_cause(evidence, lost.reached);
  for (Group& group : groups) {
    group.affected = paths.xs_behind(group.cut_off);
    std::erase_if(group.affected, [&](Output x) { return lost.reached.contains(x); });
    if (group.cause.reason == Reason::saturated && !group.affected.empty()) blame_first_saturated(evidence, group);
  }
  std::erase_if(groups, [](const Group& group) { return group.affected.empty(); });
  // Values go forward, so what comes earlier can be the cause of what comes later, and not the other way round.
  const auto position = [&](const Group& group) {
    return paths.contains(group.cause.result) ? paths.position(group.cause.result) : 0;
  };
  for (std::unordered_set<Output> explained; !groups.empty();) {
    const auto first = std::ranges::min_element(groups, {}, position);
    absorb_zero_results(*first, groups);
    const bool is_saturation = first->cause.reason == Reason::saturated;
    const auto [seen, cure] = explain_cause(evidence, first->cause);
    const bool is_total = std::ranges::all_of(first->affected, [&](Output x) {
      return !evidence.measured.gradient(x) || evidence.measured.gradient(x)->all.is_all_zero();
    });
    // The few results that are not saturated can still give a weight a large gradient.
    const Measured* result = is_saturation ? evidence.measured.value(first->cause.result) : nullptr;
    const bool is_partly_saturated = result && (result->active_elements > 0 || is_softmax(*first->cause.result.node));
    const char* remnant = is_partly_saturated ? "a gradient from only a few elements" : "almost no gradient";
    lost.findings.push_back(
        {.kind = is_saturation ? FindingKind::saturated : FindingKind::dead,
         .node = &first->cause.result.node->shown(),
         .message = as_sentence(cat(seen, alike_sentence(*first),
                                    affected_sentence(first->affected, is_total ? "no gradient" : remnant), cure)),
         .affected = first->affected});
    // What leaves only the same xs without a gradient is a further symptom.
    explained.insert(first->affected.begin(), first->affected.end());
    std::erase_if(groups, [&](const Group& group) {
      return std::ranges::all_of(group.affected, [&](Output x) { return explained.contains(x); });
    });
  }
  return lost;
}

}  // namespace gradscope
