#pragma once

#include "core/diagnosis/statistics.h"
#include "core/runtime/session.h"

namespace gradscope {

enum class FindingKind : uint8_t { non_finite, blocked, dead, saturated, vanishing, exploding };

/// Returns the name that users see, such as `non-finite`.
std::string_view name_of(FindingKind kind);

/// One cause of a problem with a gradient.
struct Finding {
  FindingKind kind;
  /// This is the node at fault, which is always a forward node.
  const Node* node;
  /// The message gives the evidence, the affected xs and a remedy.
  std::string message;
  Outputs affected;
  /// For a NaN or an infinity, these nodes carried it to the loss or to a gradient.
  Nodes path;
};

/// A forward tensor and its gradient. In a loop, the statistics are over all trips together.
struct TensorReport {
  struct Trip {
    /// This gives the trip of each loop around the tensor, with the outermost loop first.
    Dims trip;
    Statistics value;
    std::optional<Statistics> gradient;
  };

  Output tensor;
  Shape shape;
  Statistics value;
  /// The gradient is absent if none passes through the tensor on its way to an x.
  std::optional<Statistics> gradient;
  /// For a Relu or the like, this is the share of its units that are off for every sample.
  std::optional<double> dead_share;
  /// For a tanh, a sigmoid or the like, this is the share of its results that lie far out on a tail.
  std::optional<double> saturated_share;
  /// For a tensor in a loop, these are its first `kMaxTracedTrips` trips.
  std::vector<Trip> trips;
  /// Each node that uses the tensor is listed with its contribution to the tensor's gradient.
  std::vector<std::pair<const Node*, Statistics>> contributions;
};

struct LayerReport {
  std::string name;
  /// This reports on the layer's result. The dead and saturated shares are those of the layer's last activation.
  TensorReport result;
  /// This is the joint norm of the gradients of the layer's own weights. It is absent if none of them is an x.
  std::optional<double> weight_gradient_norm;
};

struct WeightReport {
  std::string name;
  TensorReport tensor;
  /// This is the norm of the gradient divided by the norm of the weight. It is absent if the weight is all zeros.
  std::optional<double> ratio;
};

struct Diagnosis {
  /// This is the sum of the loss's elements.
  double loss = 0;
  /// A cause comes before its consequences. A healthy model has no findings.
  std::vector<Finding> findings;
  /// The notes say what else a reader should know, such as which faults a file cannot show.
  std::vector<std::string> notes;
  std::vector<LayerReport> layers;
  /// There is one report for each x.
  std::vector<WeightReport> weights;
  /// There is one report for each float tensor that the loss depends on, in forward order.
  std::vector<TensorReport> tensors;
};

/// Runs the loss and its gradients once, and says what is wrong with them. A NaN or an infinity takes a second run to
/// follow back. The graph and the session are left as they were.
///
/// By default the xs are the trainable variables or, in a graph without any, the float tensors that are fed.
Diagnosis diagnose(Graph& graph, Session& session, Output loss, const std::vector<Feed>& feeds,
                   const std::optional<Outputs>& xs = std::nullopt);

}  // namespace gradscope
