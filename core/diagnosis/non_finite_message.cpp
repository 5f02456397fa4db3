#include "core/diagnosis/non_finite_message.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/diagnosis/element.h"
#include "core/diagnosis/wording.h"
#include "core/graph/bodies.h"
#include "core/graph/model_info.h"
#include "core/runtime/feeds.h"
#include "core/runtime/step.h"

namespace gradscope {
namespace {

/// Returns an input's number at the element that was found, if the op is elementwise or the input has only one number.
std::optional<double> operand_value(const NonFinite& found, const Node& node, const Tensor& input) {
  if (!input || !kNumbersAndBool.contains(input.dtype()) || input.size() == 0) return std::nullopt;
  if (input.size() == 1) return input.number_at(0);
  if (!node.def->elementwise.float32) return std::nullopt;
  return input.number_at(broadcast_position(found.index, input.shape()));
}

std::string describe_input(const NonFinite& found, const Node& node, const Tensor& input) {
  if (const auto number = operand_value(found, node, input)) return cat("is ", *number);
  if (!input || !kNumbersAndBool.contains(input.dtype())) return "has no numbers";
  if (input.size() == 0) return "is empty";
  double least = input.number_at(0);
  double most = least;
  for (int64_t i = 1; i < input.size(); ++i) {
    least = std::fmin(least, input.number_at(i));
    most = std::fmax(most, input.number_at(i));
  }
  return cat("ranges from ", rounded_text(least), " to ", rounded_text(most));
}

/// Returns a phrase such as " in trip 2 of 'while'", with trips counted from 0 and the innermost loop first.
std::string describe_trip(const NonFinite& found, const Node& node) {
  std::string text;
  auto trip = found.trip.rbegin();
  for (const Body* body = node.inside; body && trip != found.trip.rend(); body = body->parent) {
    if (body->owner->def->control == Control::loop)
      text += cat(" in trip ", *trip++, " of ", place_phrase(*body->owner));
  }
  return text;
}

bool takes_zero_gradient(const NonFinite& found, const Node& node) {
  for (size_t i = 0; i < found.inputs.size(); ++i) {
    const Node* source_origin = node.inputs[i].node->origin;
    if (source_origin && source_origin != node.origin && operand_value(found, node, found.inputs[i]) == 0.0)
      return true;
  }
  return false;
}

std::string describe_mask(const NonFinite& found, const Node& node) {
  const std::string source = cat(" The infinity comes from ", node_phrase(*found.mask));
  if (node.op.find("Softmax") == std::string::npos)
    return source + ", and this op cannot take it. Mask with a large finite number.";
  Dims row = found.index;
  row.resize(std::min(row.size(), found.inputs[0].shape().dims().size() - 1));
  return cat(source, ", and it masks ", row.empty() ? "every element" : cat("all of row ", row),
             ", which leaves nothing to normalise. Leave one element of each row unmasked, or mask with a large finite "
             "number.");
}

/// Whether the infinity is exact, as those of 1 / 0 and log 0 are. Every such point has an operand of 0, 1 or −1.
bool is_pole(const NonFinite& found, const Node& node) {
  const ElementwiseKernel function = node.def->elementwise.float64;
  if (!function) return node.op.ends_with("Div") || node.op.ends_with("Adam");
  std::array<double, kMaxElementwiseOperands> operands{};
  std::array<const void*, kMaxElementwiseOperands> addresses{};
  bool has_special = false;
  for (size_t i = 0; i < found.inputs.size(); ++i) {
    operands[i] = operand_value(found, node, found.inputs[i]).value_or(0);
    addresses[i] = &operands[i];
    has_special = has_special || operands[i] == 0 || std::abs(operands[i]) == 1;
  }
  double result = 0;
  function(addresses.data(), &result, 1, elementwise_parameter(node));
  return has_special && std::isinf(result);
}

/// Returns a sentence about overflow if the element is an infinity that half precision may explain.
std::string describe_overflow(const NonFinite& found, const Node& node) {
  const DType dtype = feed_dtype(found.source);
  if (!kHalves.contains(dtype) || !std::isinf(found.value) || found.mask) return {};
  const std::string limit = cat(dtype, "'s largest, ", dtype == DType::float16 ? cat(largest_of(dtype)) : "3.39e38");
  if (found.inputs.empty()) return cat(" A number that is given past ", limit, ", becomes infinite.");
  if (is_pole(found, node)) return {};
  const std::string_view remedy = node.origin ? "Lower the loss scale" : "Scale the inputs down";
  return cat(" The value overflowed: its size passed ", limit, ". ", remedy, ", or compute this part in ",
             dtype == DType::float16 ? "float32 or bfloat16." : "float64.");
}

/// Returns how a message refers to a node's input. It avoids a tensor's own name inside a model, since that name is
/// long and means little to the author.
std::string input_phrase(const Node& node, size_t index) {
  const Output input = node.inputs[index];
  if (const Node* origin = input.node->origin; origin && node.origin)
    return origin == node.origin ? "a term of it" : "the incoming gradient";
  if (author_name(passed_source(input))) return tensor_phrase(passed_source(input));
  if (!layer_of(*input.node)) return tensor_phrase(input);
  return node.inputs.size() == 1 ? "its input" : cat("input ", index);
}

/// Returns the node that computes a tensor, looking through identities, casts, gathers and the like.
const Node& producer_of(Output tensor) {
  for (;;) {
    Output source = across_boundary(tensor);
    if (!source) source = passed_from(tensor);
    const Node& node = *tensor.node;
    const bool moves = node.def && (node.def->production == Production::view || node.def->pick_rule ||
                                    node.op == "Transpose" || node.op == "Cast");
    if (!source && moves && !node.inputs.empty()) source = node.inputs[0];
    if (!source) return node;
    tensor = source;
  }
}

/// Returns the usual remedy for a forward op, or its gradient, that made a NaN or an infinity from finite inputs.
std::string usual_remedy(const Node& forward, bool is_in_gradient) {
  const std::string& op = forward.op;
  if (op == "Log" || op == "Log1p" || op == "Xlogy") {
    const std::string& before = producer_of(forward.inputs.back()).op;
    if (before == "Softmax")
      return " This is the log of a softmax, whose small results round to 0. Use LogSoftmax, or a cross-entropy from "
             "logits.";
    if (before == "Sigmoid")
      return " This is the log of a sigmoid, whose small results round to 0. Use −Softplus(−x), or a cross-entropy "
             "from logits.";
    return " Keep its input above 0, with an epsilon or a Maximum.";
  }
  if (op == "Sqrt" || op == "Rsqrt" || op == "EuclideanNorm" || (op == "Pow" && is_in_gradient)) {
    return is_in_gradient || op == "Rsqrt" ? " Add an epsilon under the root, as in sqrt(x + 1e-12)."
                                           : " Keep its input from going below 0, with a Maximum.";
  }
  if (op == "RealDiv" || op == "Div" || op == "Reciprocal") return " Add an epsilon to the divisor, or use DivNoNan.";
  if (op == "Exp") return " Subtract the largest input first, or use Softmax or Softplus, which do.";
  if (op == "Acos" || op == "Asin" || op == "Atanh") return " Clip its input to just inside −1 and 1.";
  return {};
}

}  // namespace

std::string describe_non_finite(const NonFinite& found, const Node& node) {
  const std::string what = cat(found.value, found.index.empty() ? "" : cat(" at ", found.index));
  if (found.inputs.empty()) {
    const std::string name = author_name(found.source) ? tensor_phrase(found.source) : node_phrase(node);
    return as_sentence(
        cat(name, " holds ", what, " from the start: it was given, not computed.", describe_overflow(found, node)));
  }

  std::vector<std::string> inputs;
  inputs.reserve(found.inputs.size());
  for (size_t i = 0; i < found.inputs.size(); ++i) {
    inputs.push_back(cat(input_phrase(node, i), " ", describe_input(found, node, found.inputs[i])));
  }
  std::string text = cat(
      node.origin ? cat("The gradient of ", node_phrase(*node.origin), ", in its ", node.op, ",") : node_phrase(node),
      " made ", what, describe_trip(found, node),
      found.mask ? " from an infinity: " : " from finite inputs: ", list_some(inputs), ".");
  std::string remedy = found.mask ? describe_mask(found, node) : describe_overflow(found, node);
  if (remedy.empty() && node.origin && std::isnan(found.value) && takes_zero_gradient(found, node) &&
      !node.origin->op.ends_with("Norm")) {
    remedy = cat(" The gradient that comes in is 0 there, but the slope of ", node.origin->op,
                 " is not finite, and 0 · ∞ is NaN. ",
                 "Masking its result is not enough: select a safe input for it too, as in select(mask, x, 1).");
  }
  if (remedy.empty()) remedy = usual_remedy(node.origin ? *node.origin : node, node.origin != nullptr);
  return as_sentence(cat(text, remedy, found.path.empty() ? " It reaches none of the fetches." : ""));
}

}  // namespace gradscope
