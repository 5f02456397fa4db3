#pragma once

#include "core/runtime/session.h"

namespace gradscope {

/// Where a NaN or an infinity came from.
struct NonFinite {
  /// Made from finite inputs; or fed, constant, or held by a variable. For a gradient node, see its `origin`.
  Output source;
  /// The first such element.
  Dims index;
  double value = 0;
  /// What the node was given. An input without elements, such as a list, is an empty Tensor.
  std::vector<Tensor> inputs;
  /// The nodes that carried it to a fetch, starting with its own. Empty if every fetch is finite.
  Nodes path;
  std::string message;
};

/// Does a run without keeping its effects, and finds the first node that made a NaN or an infinity from finite inputs.
/// One that reaches a fetch is preferred to one that is masked on the way. Nothing if every tensor is finite.
std::optional<NonFinite> explain_non_finite(Session& session, const Outputs& fetches,
                                            const std::vector<Feed>& feeds = {}, const Nodes& targets = {});

}  // namespace gradscope
