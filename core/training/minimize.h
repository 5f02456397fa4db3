#pragma once

#include "core/graph/scope.h"

namespace gradscope {

enum class Optimizer : uint8_t { sgd, momentum, adam };

struct MinimizeOptions {
  Optimizer optimizer = Optimizer::sgd;
  /// The rate is a number, or a scalar tensor if it changes. The default is 0.01, or 0.001 for Adam.
  std::optional<Input> learning_rate;
  double momentum = 0.9;
  bool nesterov = false;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  /// If the norm of all gradients together is greater than this, they are scaled down to it.
  std::optional<double> clip_norm;
  /// Each step also shrinks each variable by this share times the learning rate, whatever its gradient, as AdamW does.
  double weight_decay = 0;
  /// By default, every float variable that the loss has a gradient for is trained, unless its file does not list it as
  /// trainable.
  std::optional<Outputs> variables;
};

/// A variable that `minimize` could have chosen, and did not.
struct LeftOut {
  Output variable;
  std::string reason;
  /// Whether the loss depends on the variable, but a node blocks the gradient. The graph then has a warning too.
  bool is_blocked = false;
};

struct Training {
  /// Running this target takes one training step.
  const Node* step = nullptr;
  Outputs variables;
  /// There is one gradient per variable, from before any clipping.
  Outputs gradients;
  /// This is empty if the options named the variables.
  std::vector<LeftOut> left_out;
};

/// Adds a step that lowers `loss`, named `train` or by the pending op name. The gradients lie in `train/gradients`, and
/// the optimiser's state and updates for a variable `w` lie in `train/w`. Call `initialize_variables` afterwards.
Training minimize(const Scope& scope, Output loss, const MinimizeOptions& options = {});

}  // namespace gradscope
