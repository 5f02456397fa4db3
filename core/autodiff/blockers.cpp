#include "core/autodiff/blockers.h"

#include <array>
#include <deque>

#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

/// Whether the tensor holds integers, bools or strings, which change only in steps.
bool is_discrete(Output tensor) {
  const DType dtype = gradient_spec(tensor).dtype;
  return kValues.contains(dtype) && !kFloats.contains(dtype);
}

}  // namespace

/// Searches upstream from the ys in three phases, and keeps the first path to each tensor. Open paths come first, and
/// then blocked ones. Paths through nodes that only read a shape come last, since such a node is seldom the one to fix.
Blockers::Blockers(const Outputs& ys) : ys_(ys) {
  struct Visit {
    Output tensor;
    std::optional<Edge> blocker;
  };
  std::array<std::deque<Visit>, 3> queues;
  for (const Output y : ys) queues[0].push_back({y, std::nullopt});
  for (size_t phase = 0; phase < queues.size(); ++phase) {
    for (auto& queue = queues[phase]; !queue.empty(); queue.pop_front()) {
      const Visit visit = queue.front();
      if (!blockers_.try_emplace(visit.tensor, visit.blocker).second) continue;
      for (const Edge& edge : edges_into(visit.tensor)) {
        // Where floats become integers and are cast back, the op that made the integers is blamed rather than the Cast.
        const bool blocks = edge.differentiability == Differentiability::blocked;
        const bool takes_blame =
            blocks && (!visit.blocker || (is_discrete(visit.blocker->from) && !is_discrete(edge.from)));
        const OpDef* def = edge.to.node->def;
        const size_t earliest = def && def->needs_only_shapes ? 2 : static_cast<size_t>(blocks);
        queues[std::max(phase, earliest)].push_back({edge.from, takes_blame ? edge : visit.blocker});
      }
    }
  }
}

const Edge* Blockers::blocker_of(Output x) const {
  const auto found = blockers_.find(x);
  return found != blockers_.end() && found->second ? &*found->second : nullptr;
}

Error Blockers::explain(Output x) const {
  const auto about = [](const Node& node, const std::string& message) {
    const NodeSource* source = source_of(node);
    Error error(Code::invalid_argument,
                source && !source->line.empty() ? cat(message, " (", source->line, ")") : message);
    error.blame(node.shown().name, node.shown().op);
    return error;
  };
  const Edge* blocker = blocker_of(x);
  if (blocker && is_discrete(x) && is_discrete(blocker->from)) {
    return about(*x.node,
                 cat("no gradient reaches it, because it holds ", gradient_spec(x).dtype,
                     ". Make it a float, or choose a float tensor after '", blocker->to.node->shown().name, "'"));
  }
  if (blocker)
    return about(*blocker->to.node,
                 cat("it blocks the gradient on its way to '", display_name(x), "': ", why_blocked(*blocker)));
  std::vector<std::string> ys;
  ys.reserve(ys_.size());
  for (const Output y : ys_) ys.push_back(cat("'", display_name(y), "'"));
  const std::string subject = author_name(x) ? cat("'", display_name(x), "'") : "it";
  return about(*x.node, cat("no gradient reaches ", subject, ": there is no path from it to ", list_some(ys)));
}

std::string why_blocked(const Edge& edge) {
  const Node& node = *edge.to.node;
  if (node.custom_gradient) return cat("its custom gradient gives none to '", edge.from, "'");
  const OpDef* def = gradient_rules_of(node);
  if (def && !def->no_gradient_reason.empty() && !(def->gradient_condition && def->gradient_condition(node))) {
    return "it has no gradient because " + def->no_gradient_reason;
  }
  if (!node.bodies.empty()) return cat("'", edge.from, "' only decides what runs");
  if (!kNumbers.contains(edge.from.dtype())) return cat("'", edge.from, "' is ", edge.from.dtype());
  return cat("it takes '", edge.from, "' as an index, size or setting, which has no gradient");
}

}  // namespace gradscope
