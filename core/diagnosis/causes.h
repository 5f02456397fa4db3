#pragma once

#include "core/diagnosis/findings.h"

namespace gradscope {

/// Why the gradient does not get along an edge.
struct Cause {
  enum class Reason : uint8_t {
    /// A Relu or a clip has no slope at any of its inputs.
    clipped,
    saturated,
    /// The weights that a product multiplies by are zero, or as good as.
    zero_weights,
    /// The node's result is all zeros, and something multiplies by it.
    zero_result,
    /// A Select never takes this input.
    not_selected,
    /// A branch was not taken, or a loop made no trip.
    not_run,
    /// What the loss sees of the node cannot change, as the sum of a softmax cannot.
    fixed_sum,
    /// The gradient is too small for half precision.
    underflow,
    flat,
  };

  Reason reason;
  /// The result of the node at fault, and the input that it is about.
  Output result;
  Output input;
};

/// Nothing if the gradient passes.
std::optional<Cause> why_lost(const DiagnosisInputs& evidence, const Edge& edge);
/// Whether an activation or a softmax is far out on its tails nearly everywhere.
bool is_saturated(const DiagnosisInputs& evidence, Output result);

/// The evidence for a cause, and what to do about it.
struct Explanation {
  std::string evidence;
  std::string cure;
};

Explanation explain_cause(const DiagnosisInputs& evidence, const Cause& cause);

}  // namespace gradscope
