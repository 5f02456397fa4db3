// This file writes the message for each cause of a lost gradient.
#include <algorithm>
#include <cmath>

#include "core/diagnosis/causes.h"
#include "core/diagnosis/op_roles.h"
#include "core/diagnosis/wording.h"
#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

using Reason = Cause::Reason;

const Statistics& statistics_or_none(const DiagnosisInputs& context, Output tensor) {
  static constexpr Statistics kNone;
  const Measured* measured = tensor ? context.measured.value(tensor) : nullptr;
  return measured ? measured->all : kNone;
}

std::string range_text(const Statistics& statistics) {
  if (statistics.least == statistics.most) return cat("are all ", rounded_text(statistics.least));
  return cat("range from ", rounded_text(statistics.least), " to ", rounded_text(statistics.most));
}

/// The variables and inputs that a tensor is computed from, as far back as the previous activation.
struct TensorSources {
  Outputs variables;
  Outputs inputs;
  bool has_product_of_activations = false;
};

TensorSources sources_of(const GradientPaths& paths, Output tensor) {
  constexpr size_t kMaxLookedAt = 200;
  TensorSources found;
  Outputs seen{tensor};
  for (size_t next = 0; next < std::min(seen.size(), kMaxLookedAt); ++next) {
    const Output each = seen[next];
    const std::vector<Edge>& edges = paths.edges_into(each);
    if (declares_variable(*each.node)) found.variables.push_back(each);
    if (edges.empty() && paths.follows_data(each)) found.inputs.push_back(each);
    if (is_product(*each.node) &&
        std::ranges::all_of(edges, [&](const Edge& edge) { return paths.follows_data(edge.from); })) {
      found.has_product_of_activations = true;
    }
    if (activation_of(*each.node) || is_softmax(*each.node)) continue;
    for (const Edge& edge : edges) {
      if (holds_floats(edge.from) && std::ranges::count(seen, edge.from) == 0) seen.push_back(edge.from);
    }
  }
  return found;
}

/// Returns advice that names the input or weight whose size explains an activation's operand. The advice is empty if no
/// input or weight stands out.
std::string remedy_for_operand(const DiagnosisInputs& context, Output operand) {
  constexpr double kLargeInput = 10;
  const Statistics& given = statistics_or_none(context, operand);
  const TensorSources sources = sources_of(context.paths, operand);
  for (const Output variable : sources.variables) {
    const Statistics& weight = statistics_or_none(context, variable);
    const bool is_offset = gradient_spec(variable).shape.rank() <= 1 && std::abs(given.mean) > given.deviation;
    if (!is_offset || std::abs(weight.mean) < std::abs(given.mean) / 2) continue;
    const bool shifts_alike = (weight.mean > 0) == (given.mean > 0) || !is_trainable(*variable.node);
    if (shifts_alike)
      return cat(" Look at ", tensor_phrase(variable), ", whose mean is ", rounded_text(weight.mean), ".");
  }
  for (const Output input : sources.inputs) {
    const Statistics& values = statistics_or_none(context, input);
    if (std::hypot(values.mean, values.deviation) < kLargeInput) continue;
    return cat(" Scale the inputs to a mean near 0 and a deviation near 1: the values of ", tensor_phrase(input), " ",
               range_text(values), ".");
  }
  return {};
}

Explanation explain_clip(const DiagnosisInputs& context, const Cause& cause) {
  const Node& node = *cause.result.node;
  const Statistics& inputs = statistics_or_none(context, cause.input);
  const std::string remedy = remedy_for_operand(context, cause.input);
  if (node.op.starts_with("Relu") && inputs.most <= 0) {
    return {cat(node_phrase(node), " is off for every sample: its inputs are at most ", rounded_text(inputs.most), "."),
            remedy.empty() ? " Look at the weights before it, lower the learning rate, or use a LeakyRelu." : remedy};
  }
  return {cat(node_phrase(node), " clips every element, and has no slope there: its inputs ", range_text(inputs), "."),
          remedy.empty() ? " Widen its bounds, or bring its inputs within them." : remedy};
}

Explanation explain_saturation(const DiagnosisInputs& context, const Cause& cause) {
  const Node& node = *cause.result.node;
  const std::string inputs = range_text(statistics_or_none(context, cause.input));
  std::string remedy = remedy_for_operand(context, cause.input);
  if (!activation_of(node)) {
    if (sources_of(context.paths, cause.input).has_product_of_activations) {
      remedy =
          " If these are attention scores, divide them by the root of the keys' size, or normalise the queries and "
          "keys.";
    }
    return {cat(node_phrase(node), " is saturated: it gives nearly all of each row to one element, and its inputs ",
                inputs, "."),
            remedy.empty() ? " Make its inputs smaller: start with smaller weights, or normalise before it." : remedy};
  }
  return {cat(node_phrase(node), " is saturated: ", percent_text(context.measured.value(cause.result)->flat_share()),
              " of its results lie far out on a tail, where it has almost no slope. Its inputs ", inputs, "."),
          remedy.empty() ? " Start with smaller weights before it, or normalise its inputs." : remedy};
}

Explanation explain_zero_weights(const DiagnosisInputs& context, const Cause& cause) {
  const Output behind = context.paths.source_weight(cause.input);
  const Output weight = behind ? behind : cause.input;
  const Statistics& values = statistics_or_none(context, cause.input);
  const std::string size =
      values.is_all_zero() ? "all zeros" : cat("at most ", rounded_text(values.largest_size()), " in size");
  const Measured* own = context.measured.gradient(weight);
  std::string remedy = " Initialise it with small random numbers.";
  if (!declares_variable(*weight.node)) {
    remedy = " Check that constant.";
  } else if (own && own->all.norm > 0 && values.is_all_zero()) {
    remedy =
        cat(" ", tensor_phrase(weight),
            " gets a gradient itself, so a first step ends this. Unless it starts at zero on purpose, initialise it "
            "with small random numbers.");
  }
  return {cat(node_phrase(*cause.result.node), " takes ", tensor_phrase(weight), ", which is ", size, "."), remedy};
}

Explanation explain_fixed_sum(const DiagnosisInputs& context, const Cause& cause) {
  const Node& node = *cause.result.node;
  if (!is_softmax(node) && !is_cross_entropy(node)) {
    return {cat("The gradients of the paths that part before ", node_phrase(node),
                " cancel out, so the loss does not change with ", tensor_phrase(cause.input),
                ". That is so for the plain sum of a normalised tensor."),
            " Use a loss that weights the elements differently."};
  }
  if (context.measured.value(cause.input)->shape[-1] == 1) {
    return {cat(node_phrase(node), " is taken over a single element, so its result never changes."),
            " Check its axis. For one output with two classes, use a sigmoid and binary cross-entropy."};
  }
  return {cat("The loss weights every element of ", node_phrase(node), " alike, and those always add up to 1."),
          " Differentiate one element, or a cross-entropy, in place of the sum."};
}

}  // namespace

Explanation explain_cause(const DiagnosisInputs& context, const Cause& cause) {
  const Node& node = *cause.result.node;
  const std::string subject = node_phrase(node);
  switch (cause.reason) {
    case Reason::clipped:
      return explain_clip(context, cause);
    case Reason::saturated:
      return explain_saturation(context, cause);
    case Reason::zero_weights:
      return explain_zero_weights(context, cause);
    case Reason::fixed_sum:
      return explain_fixed_sum(context, cause);
    case Reason::zero_result:
      if (context.paths.edges_into(cause.result).empty()) {
        return {cat(tensor_phrase(cause.result), " is all zeros, and what is multiplied by it has no effect."),
                " Check the batch that is fed."};
      }
      return {cat(subject, " gives only zeros, and what is multiplied by them has no effect."),
              " Check its inputs, and any mask or rate that it uses."};
    case Reason::not_selected:
      return {cat(subject, " never picks ", tensor_phrase(cause.input), " in this batch."),
              " Check its condition, or the mask or rate that gives it."};
    case Reason::not_run:
      return {
          cat(subject, node.def->control == Control::loop ? " made no trip" : " did not take the side that needs them",
              " for this batch."),
          " Check its condition."};
    case Reason::underflow:
      return {cat("The gradient underflows in ", subject, ": it is at most ",
                  rounded_text(context.measured.gradient(cause.result)->all.largest_size()),
                  " there, and float16 has nothing between 0 and 6e-8."),
              " Use a loss scale, or compute in bfloat16."};
    case Reason::flat:
      break;
  }
  return {cat("A gradient arrives at ", subject, " and only zeros leave it for ", tensor_phrase(cause.input),
              ", whose values ", range_text(statistics_or_none(context, cause.input)), "."),
          node.op == "Sign"
              ? " Sign is flat everywhere. Use a Tanh in its place, or give it a straight-through gradient."
              : " Either it is flat at these values, or nothing after it uses that input's part of its result."};
}

}  // namespace gradscope
