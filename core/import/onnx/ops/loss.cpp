// This file translates the classification losses. The class is the second axis of the scores.
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Computes the negative log-likelihood with the node's weights and reduction. Here the class is the last axis.
Output weighted_loss(Translation& t, Output log_probabilities) {
  Output labels = t.input(1);
  const int64_t batch_axes = rank_of(log_probabilities) - 1;
  const DType dtype = log_probabilities.dtype();
  Output is_ignored;
  if (t.attribute("ignore_index")) {
    is_ignored = t.op("Equal", {labels, t.constant(t.integer("ignore_index"), labels.dtype())});
    labels = t.op("SelectV2", {is_ignored, 0, labels});
  }
  const auto unless_ignored = [&](Operand each) { return t.op("SelectV2", {is_ignored, t.constant(0, dtype), each}); };

  Output losses = t.op("Neg", {t.op("GatherV2", {log_probabilities, labels, batch_axes}, "batch_dims", batch_axes)});
  Output weights = t.has_input(2) ? t.op("GatherV2", {t.input(2), labels, 0}) : Output();
  if (weights) losses = t.op("Mul", {losses, weights});
  if (is_ignored) losses = unless_ignored(losses);

  const std::string reduction = t.choice("reduction", "mean|sum|none");
  if (reduction == "none") return losses;
  const Dims all = axis_range(0, batch_axes);
  if (reduction == "sum" || (!weights && !is_ignored)) return t.op(reduction == "sum" ? "Sum" : "Mean", {losses, all});
  if (is_ignored) weights = unless_ignored(weights ? Operand(weights) : Operand(1));
  return t.op("RealDiv", {t.op("Sum", {losses, all}), t.op("Sum", {weights, all})});
}

Output negative_log_likelihood(Translation& t) { return weighted_loss(t, t.move_axis(t.input(), 1, -1)); }

Outputs softmax_cross_entropy(Translation& t) {
  const Output log_probabilities = t.op("LogSoftmax", {t.move_axis(t.input(), 1, -1)});
  const Output loss = weighted_loss(t, log_probabilities);
  return {loss, t.wants_output(1) ? t.move_axis(log_probabilities, -1, 1) : Output()};
}

}  // namespace

OpTable loss_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"NegativeLogLikelihoodLoss", negative_log_likelihood},
      {"SoftmaxCrossEntropyLoss", softmax_cross_entropy},
  });
  return kOps;
}

}  // namespace gradscope::onnx
