#pragma once

#include <unordered_map>

#include "core/autodiff/flow.h"
#include "core/autodiff/gradients.h"
#include "core/autodiff/running_sum.h"
#include "core/graph/bodies.h"

namespace gradscope {

/// A gradient of zeros for `tensor`.
Output zero_gradient(const Scope& scope, Output tensor);

/// What all the sweeps of one `add_gradients` call share.
struct GradientJob {
  const GradientFlow& flow;
  /// Receives each forward tensor's gradient.
  GradientCall& call;
};

/// The gradients that have arrived at a node.
struct IncomingGradients {
  /// One or none per output.
  Outputs dys;
  /// For a branch or loop: each saved tensor in it whose list of values has a gradient, and that gradient.
  std::vector<std::pair<Output, Output>> saved;
  /// For a branch or loop, per input: the sum that its gradient is to be added to, if there is one.
  std::vector<RunningSum*> sums;
};

/// One backward sweep: visits each node after all that use it, and asks its rules for its inputs' gradients. It goes
/// in and out of calls. Each body of a branch or loop gets a sweep of its own.
class Backprop {
 public:
  /// With a `body`, visits that body's nodes alone, and collects the gradients of the tensors around it.
  Backprop(const GradientJob& job, const Scope& scope, const Body* body = nullptr);

  /// For a tensor that a branch or loop hides, the gradient is that of the list of its values.
  void contribute(Output tensor, Output gradient);
  /// Has the gradient of a param or capture added to a sum from outside the body.
  void continue_sum(Output tensor, const RunningSum& sum) { sums_.emplace(tensor, sum); }
  /// Carries the contributions so far as far back as the flow goes.
  void run();
  /// The sum of a tensor's contributions; none if it has none.
  Output gradient(Output tensor);

 private:
  bool visits(const Node& node) const { return !body_ || is_within(node.inside, body_); }
  const Node& producer(Output tensor) const { return producer_seen_from(body_ ? body_ : scope_.body(), *tensor.node); }
  Outputs receivers(const Node& node) const;
  std::unordered_map<const Node*, size_t> count_users() const;
  void add(Output tensor, Output gradient);
  RunningSum* sum_behind(Output tensor);
  void differentiate(const Node& node);
  void apply_rules(const Node& node, const Outputs& dys);
  void apply_body_gradient(const Node& node, IncomingGradients arrivals);
  void conform(Output gradient, Output tensor) const;

  GradientJob job_;
  Scope scope_;
  const Body* body_;
  uint32_t first_new_id_;
  Nodes seeded_;
  std::unordered_map<Output, Outputs> contributions_;
  std::unordered_set<Output> recorded_;
  /// By branch or loop, the tensors in it that have contributions.
  std::unordered_map<const Node*, Outputs> saved_;
  std::unordered_map<Output, RunningSum> sums_;
};

}  // namespace gradscope
