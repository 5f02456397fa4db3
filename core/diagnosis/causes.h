#pragma once

#include "core/diagnosis/findings.h"

namespace gradscope {

/// Why the gradient does not get along an edge.
struct Cause {
  enum class Reason : uint8_t {
    /// A Relu or a clip has no slope at any of its inputs.
    clipped,
    /// An activation or a softmax is so far out on its tails that it has almost no slope.
    saturated,
    /// A product multiplies by weights that are zero or nearly zero.
    zero_weights,
    /// The node's result is all zeros, and something multiplies by it.
    zero_result,
    /// A Select never takes this input.
    not_selected,
    /// A branch was not taken, or a loop made no trip.
    not_run,
    /// The loss depends only on a quantity that cannot change, such as the sum of a softmax.
    fixed_sum,
    /// The gradient is too small for half precision.
    underflow,
    /// The node gives only zeros to this input, for none of the reasons above.
    flat,
  };

  Reason reason;
  /// This is the result of the node at fault.
  Output result;
  /// This is the input of that node that the cause concerns.
  Output input;
};

/// Returns why the gradient is lost along an edge, or nothing if it passes.
std::optional<Cause> why_lost(const DiagnosisInputs& context, const Edge& edge);
/// Whether an activation or a softmax is far out on its tails nearly everywhere.
bool is_saturated(const DiagnosisInputs& context, Output result);

/// The two parts of a finding's message: what was observed, and what to do about it.
struct Explanation {
  std::string observation;
  std::string remedy;
};

Explanation explain_cause(const DiagnosisInputs& context, const Cause& cause);

}  // namespace gradscope
