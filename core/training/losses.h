#pragma once

#include "core/graph/scope.h"

namespace gradscope {

enum class LossKind : uint8_t {
  cross_entropy,
  cross_entropy_of_probabilities,
  binary_cross_entropy,
  binary_cross_entropy_of_probabilities,
  mean_squared_error,
  /// The loss is the mean of an output that is a loss already.
  mean,
  /// The loss is one element of each sample's output.
  element,
};

/// Returns the name that users see, such as `cross-entropy`.
std::string_view name_of(LossKind kind);
std::optional<LossKind> parse_loss_kind(std::string_view name);

struct LossOptions {
  /// By default, the kind is chosen to suit the output and the labels.
  std::optional<LossKind> kind;
  /// The labels are class numbers, or a target for each element of the output. By default they are drawn from `seed`.
  std::optional<Input> labels;
  /// For the kind `element`, these are the element's coordinates along the output's last axes.
  Dims index;
  int64_t seed = 0;
};

struct Loss {
  /// The value is a float scalar, the mean over the batch.
  Output value;
  LossKind kind;
};

/// Adds a loss of a model's output, named `loss` or by the pending op name. Classes lie along the output's last axis,
/// or along its channels if those come first. Where a softmax or a sigmoid made the probabilities, the loss starts from
/// its logits, as Keras's does.
Loss add_loss(const Scope& scope, Output output, const LossOptions& options = {});

}  // namespace gradscope
