#pragma once

#include <functional>
#include <optional>

#include "core/graph/builder.h"

namespace gradscope::ops {

using Branch = std::function<std::vector<Input>(const Scope&)>;
using LoopCondition = std::function<Input(const Scope&, const Outputs& variables)>;
using LoopBody = std::function<std::vector<Input>(const Scope&, const Outputs& variables)>;

/// The tensors that are passed to the `backward` callback of a custom gradient.
struct CustomGradientArguments {
  Outputs inputs;
  Outputs outputs;
  /// The gradient of each output. An output that no gradient reaches gets zeros.
  Outputs dys;
};
using CustomForward = std::function<std::vector<Input>(const Scope&, const Outputs& inputs)>;
using CustomBackward = std::function<std::vector<std::optional<Input>>(const Scope&, const CustomGradientArguments&)>;

// A callback builds with the scope that it is given, and may use any tensor from an enclosing scope. Its variable
// writes and assertions run whenever its body runs. If a callback throws, the graph is left as it was.

/// Adds an `If` named `cond`, which runs one of two branches, and returns its results.
Outputs cond(const Scope& scope, const Input& predicate, const Branch& if_true, const Branch& if_false);

/// Adds a `While` named `while`, and returns the last values of its variables. Where the body changes a variable's
/// shape, both callbacks are called again with less of that shape known, and only the last call's nodes are kept.
Outputs while_loop(const Scope& scope, const LoopCondition& condition, const LoopBody& body,
                   const std::vector<Input>& initial);

/// Adds a call named `custom_gradient`, and returns the outputs of `forward`. Its gradient is what `backward` builds:
/// one tensor per input, or nothing for an input that gets none. `backward` may use any tensor that `forward` made.
Outputs custom_gradient(const Scope& scope, const std::vector<Input>& inputs, const CustomForward& forward,
                        const CustomBackward& backward);

inline constexpr Builder<2, Outputs> switch_on{"Switch"};

}  // namespace gradscope::ops
