#include "core/diagnosis/causes.h"

#include <algorithm>
#include <cmath>

#include "core/diagnosis/op_roles.h"
#include "core/graph/bodies.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

using Reason = Cause::Reason;

/// A gradient that shrinks by this factor in one node, for no other reason, counts as rounding noise.
constexpr double kNoise = 1e-5;
/// The share of an activation's results that must lie on its tails for it to count as saturated.
constexpr double kSaturatedShare = 0.85;
/// A softmax counts as saturated if the squares of each row's probabilities add up to this much, on average.
constexpr double kSaturatedCertainty = 0.95;

/// Follows a tensor that is all zeros back to the node that made it so.
Cause origin_of_zeros(const DiagnosisInputs& context, Output tensor) {
  const auto& [paths, measured] = context;
  for (std::unordered_set<Output> seen{tensor};;) {
    Output zero_weight;
    Output zero_input;
    for (const Edge& edge : paths.edges_into(tensor)) {
      if (!measured.is_all_zero(edge.from) || seen.contains(edge.from)) continue;
      Output& slot = paths.source_weight(edge.from) ? zero_weight : zero_input;
      if (!slot) slot = edge.from;
    }
    const Node& node = *tensor.node;
    if (zero_input && !selects(node) && (paths.follows_data(zero_input) || !clips(node))) {
      seen.insert(tensor = zero_input);
    } else if (clips(node)) {
      return {Reason::clipped, tensor, node.inputs[0]};
    } else if (zero_weight && !selects(node)) {
      return {Reason::zero_weights, tensor, zero_weight};
    } else {
      return {activation_of(node) ? Reason::saturated : Reason::zero_result, tensor,
              node.inputs.empty() ? Output() : node.inputs[0]};
    }
  }
}

/// Whether a logarithm follows within a few nodes. Its steep slope makes up for a saturated probability's shallow one.
bool leads_to_logarithm(const GradientPaths& paths, Output probability) {
  constexpr int kMaxSteps = 8;
  Outputs front{probability};
  for (int step = 0; step < kMaxSteps && !front.empty(); ++step) {
    Outputs next;
    for (const Output tensor : front) {
      for (const Output user : paths.users(tensor)) {
        if (user.node->op == "Log" || user.node->op == "Log1p" || user.node->op == "Xlogy") return true;
        if (!is_product(*user.node) && !activation_of(*user.node) && std::ranges::count(next, user) == 0)
          next.push_back(user);
      }
    }
    front = std::move(next);
  }
  return false;
}

/// If a factor is nearly zero everywhere because an activation is saturated, as the sigmoid of a SiLU can be, returns
/// that activation's result. Otherwise returns none.
Output saturated_gate(const DiagnosisInputs& context, Output gate) {
  constexpr double kShut = 1e-3;
  const Measured* measured = context.measured.value(gate);
  for (int step = 0; measured && measured->all.largest_size() < kShut && step < 3; ++step) {
    const Activation* activation = activation_of(*gate.node);
    if (activation) return activation->has_tails && is_saturated(context, gate) ? gate : Output();
    const auto varies = [&](const Edge& edge) {
      return holds_floats(edge.from) && !context.paths.source_weight(edge.from);
    };
    const std::vector<Edge>& edges = context.paths.edges_into(gate);
    if (is_product(*gate.node) || std::ranges::count_if(edges, varies) != 1) break;
    gate = std::ranges::find_if(edges, varies)->from;
  }
  return {};
}

/// Looks for the cause in a product's other operand, since the incoming gradient is multiplied by that operand. `gain`
/// is the norm of the outgoing gradient divided by that of the incoming one.
std::optional<Cause> lost_in_product(const DiagnosisInputs& context, const Edge& edge, double gain) {
  constexpr double kTinyGain = 1e-6;
  for (const Edge& other : context.paths.edges_into(edge.to)) {
    if (other.from == edge.from || !holds_floats(other.from)) continue;
    const bool is_weight = static_cast<bool>(context.paths.source_weight(other.from));
    if (gain == 0 && context.measured.is_all_zero(other.from)) {
      return is_weight ? Cause{Reason::zero_weights, edge.to, other.from} : origin_of_zeros(context, other.from);
    }
    // A residual branch may start with a tiny scale per channel on purpose, so only a matrix counts as too small.
    if (is_weight && is_product(*edge.to.node) && gain < kTinyGain && gain > 0)
      return Cause{Reason::zero_weights, edge.to, other.from};
    if (const Output gate = edge.to.node->op == "Mul" ? saturated_gate(context, other.from) : Output()) {
      return Cause{Reason::saturated, gate, gate.node->inputs[0]};
    }
  }
  return std::nullopt;
}

std::optional<Cause> lost_in_softmax(const DiagnosisInputs& context, const Edge& edge, double gain) {
  const Measured* input = context.measured.value(edge.from);
  const Measured* result = context.measured.value(edge.to);
  if (!input || !result) return std::nullopt;
  if (input->shape.rank() > 0 && input->shape[-1] == 1) return Cause{Reason::fixed_sum, edge.to, edge.from};
  if (edge.to.node->op != "Softmax")
    return gain == 0 ? std::optional(Cause{Reason::saturated, edge.to, edge.from}) : std::nullopt;
  if (is_saturated(context, edge.to)) {
    const bool is_made_up_for = gain > 0 && leads_to_logarithm(context.paths, edge.to);
    return is_made_up_for ? std::nullopt : std::optional(Cause{Reason::saturated, edge.to, edge.from});
  }
  // A softmax over many classes has a small slope by nature: about the size of its results.
  const double usual_gain = result->all.norm / std::sqrt(result->all.count);
  const bool is_noise = gain < kNoise * usual_gain && !leads_to_logarithm(context.paths, edge.to);
  return is_noise ? std::optional(Cause{Reason::fixed_sum, edge.to, edge.from}) : std::nullopt;
}

/// Whether the gradients that several nodes give to a tensor add up to nothing but noise.
bool cancels_out(const DiagnosisInputs& context, const Edge& edge, const Statistics& contribution) {
  const Measured* total = context.measured.gradient(edge.from);
  return total && !context.paths.source_weight(edge.from) && total->all.norm < kNoise * contribution.norm;
}

/// Returns a cause if the contributions to the edge's input cancel out. The node with the largest one is blamed.
std::optional<Cause> lost_by_cancelling(const DiagnosisInputs& context, const Edge& edge) {
  if (context.paths.users(edge.from).size() < 2) return std::nullopt;
  std::optional<Cause> cause;
  double largest = 0;
  for (const Output user : context.paths.users(edge.from)) {
    const Edge other{edge.from, user};
    const Statistics* contribution = context.measured.contribution(other);
    if (!contribution || contribution->norm <= largest * 1.01 || !cancels_out(context, other, *contribution)) continue;
    largest = contribution->norm;
    cause = {Reason::fixed_sum, user, edge.from};
  }
  return cause;
}

std::optional<Cause> lost_entirely(const DiagnosisInputs& context, const Edge& edge, const Statistics& arriving) {
  const Node& node = *edge.to.node;
  // A bias before a normalisation, or on an attention layer's keys, has a true gradient of zero, which is no fault.
  if (only_adds(node) || (node.op.starts_with("FusedBatchNorm") && edge.from == node.inputs[2])) return std::nullopt;
  if (selects(node)) return Cause{Reason::not_selected, edge.to, edge.from};
  if (clips(node)) {
    return context.measured.is_all_zero(edge.from) ? origin_of_zeros(context, edge.to)
                                                   : Cause{Reason::clipped, edge.to, edge.from};
  }
  if (gradient_spec(edge.from).dtype == DType::float16 && arriving.largest_size() < 1e-3)
    return Cause{Reason::underflow, edge.to, edge.from};
  // A gradient that has nearly vanished before it arrives rounds to zero through no fault of this node.
  if (arriving.largest_size() < 1e-30) return std::nullopt;
  if (node.op.starts_with("FusedBatchNorm")) {
    if (context.measured.is_all_zero(node.inputs[1])) return Cause{Reason::zero_weights, edge.to, node.inputs[1]};
    if (context.measured.is_all_zero(node.inputs[0])) return origin_of_zeros(context, node.inputs[0]);
  }
  return Cause{Reason::flat, edge.to, edge.from};
}

}  // namespace

bool is_saturated(const DiagnosisInputs& context, Output result) {
  const Measured* measured = context.measured.value(result);
  if (!measured) return false;
  const Statistics& all = measured->all;
  if (result.node->op == "Softmax")
    return measured->shape[-1] > 1 && all.norm * all.norm >= kSaturatedCertainty * all.mean * all.count;
  const Activation* activation = activation_of(*result.node);
  return activation && activation->has_tails && measured->flat_share() >= kSaturatedShare;
}

std::optional<Cause> why_lost(const DiagnosisInputs& context, const Edge& edge) {
  const Node& node = *edge.to.node;
  const Body* body = skip_calls(edge.from.node->inside);
  const bool leaves_body = body && (!is_within(node.inside, body) || param_position(edge.to));
  if (leaves_body && !context.measured.has_run(*edge.from.node) && !body->owner->outputs.empty()) {
    return Cause{Reason::not_run, body->owner->output(), edge.from};
  }
  const Statistics* leaving = context.measured.contribution(edge);
  const Measured* arriving = context.measured.gradient(edge.to);
  // The rule of Sign ignores its incoming gradient, so inside a loop that gradient is never computed.
  if (leaving && leaving->norm == 0 && !arriving && node.op == "Sign") return Cause{Reason::flat, edge.to, edge.from};
  if (!leaving || !arriving || arriving->all.norm == 0) return std::nullopt;
  if (auto cause = lost_by_cancelling(context, edge)) return cause;

  const double gain = leaving->norm / arriving->all.norm;
  if (is_softmax(node) || is_cross_entropy(node)) return lost_in_softmax(context, edge, gain);
  if (is_saturated(context, edge.to) && (gain == 0 || !leads_to_logarithm(context.paths, edge.to))) {
    return Cause{Reason::saturated, edge.to, edge.from};
  }
  if (auto cause = multiplies(node) ? lost_in_product(context, edge, gain) : std::nullopt) return cause;
  if (gain == 0) return lost_entirely(context, edge, arriving->all);
  const bool narrows = node.op == "Cast" && edge.from.dtype() == DType::float16;
  const bool flushes_most = 1 - leaving->zero_share < (1 - arriving->all.zero_share) / 2;
  return narrows && flushes_most ? std::optional(Cause{Reason::underflow, edge.to, edge.from}) : std::nullopt;
}

}  // namespace gradscope
