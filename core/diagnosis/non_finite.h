#pragma once

#include "core/runtime/session.h"

namespace gradscope {

/// Where a NaN or an infinity came from.
struct NonFinite {
  /// This node made the value, was fed it, or holds it as a constant or variable. For a gradient node, see its
  /// `origin`.
  const Node* node = nullptr;
  /// This is the node's output that holds the value or, for an update without outputs, the variable.
  Output source;
  /// These are the coordinates of the element that was followed.
  Dims index;
  double value = 0;
  /// This gives the trip of each loop around the node, counted from 0, with the outermost loop first.
  Dims trip;
  /// These are the node's input values. An input without elements, such as a list, is an empty Tensor.
  std::vector<Tensor> inputs;
  /// If the node made a NaN from an infinity that was meant as a mask, this is the node that the infinity came from.
  const Node* mask = nullptr;
  /// These nodes carried the value to a fetch or into a variable, starting with `node`. The path is empty if the value
  /// reached neither.
  Nodes path;
  std::string message;
};

/// Finds the node that made a NaN or an infinity in the fetches, or in what the run writes to variables.
///
/// The run is repeated with the random numbers that were drawn last, and its effects are rolled back. A `NonFiniteLog`
/// keeps each step that gave a value that is not finite. One bad element is then followed back through those steps,
/// from result to input, until it was given or was made from finite inputs. If the fetches and variables are all
/// finite, the result is the first node that made a bad value which was masked later, or else nothing.
std::optional<NonFinite> explain_non_finite(Session& session, const Outputs& fetches,
                                            const std::vector<Feed>& feeds = {}, const Nodes& targets = {});

}  // namespace gradscope
