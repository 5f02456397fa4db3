#pragma once

#include <unordered_map>

#include "core/autodiff/flow.h"
#include "core/autodiff/gradients.h"
#include "core/autodiff/running_sum.h"
#include "core/graph/bodies.h"

namespace gradscope {

/// Adds a tensor of zeros with the dtype and shape of the gradient of `tensor`.
Output zero_gradient(const Scope& scope, Output tensor);

/// The state that all the backward sweeps of one `add_gradients` call share.
struct GradientJob {
  const GradientFlow& flow;
  /// The sweeps record each forward tensor's gradient here.
  GradientCall& call;
};

/// The gradients that have arrived at a node.
struct IncomingGradients {
  /// Each output of the node has its gradient here, or none.
  Outputs dys;
  /// For a branch or loop, this pairs each saved tensor inside it with the gradient of its list of saved values.
  std::vector<std::pair<Output, Output>> saved;
  /// For a branch or loop, this gives the running sum that each input's gradient is added to, or null.
  std::vector<RunningSum*> sums;
};

/// One backward sweep of reverse-mode differentiation.
///
/// The sweep starts from the gradients given to `contribute`, and visits each node after all the nodes that use it. It
/// sums the contributions to the node's outputs, and calls the op's gradient rules to get a contribution for each
/// input. It passes through calls as if they were inlined. Each body of a branch or loop gets a sweep of its own.
class Backprop {
 public:
  /// If `body` is given, the sweep visits only that body's nodes, and collects the gradients of the outer tensors that
  /// they use.
  Backprop(const GradientJob& job, const Scope& scope, const Body* body = nullptr);

  /// Adds a gradient for the sweep to start from. For a tensor inside a nested branch or loop, `gradient` is the
  /// gradient of the list of its saved values.
  void contribute(Output tensor, Output gradient);
  /// Makes the sweep add the gradient of a param or capture to a running sum from outside the body.
  void continue_sum(Output tensor, const RunningSum& sum) { sums_.emplace(tensor, sum); }
  /// Propagates the contributions backward through every tensor that carries a gradient.
  void run();
  /// Returns the sum of a tensor's contributions, or none if it has none.
  Output gradient(Output tensor);

 private:
  bool visits(const Node& node) const { return !body_ || is_within(node.inside, body_); }
  const Node& producer(Output tensor) const { return producer_seen_from(body_ ? body_ : scope_.body(), *tensor.node); }
  Outputs receivers(const Node& node) const;
  std::unordered_map<const Node*, size_t> count_users() const;
  void add(Output tensor, Output gradient);
  RunningSum* running_sum_for(Output tensor);
  void differentiate(const Node& node);
  void apply_rules(const Node& node, const Outputs& dys);
  void apply_body_gradient(const Node& node, IncomingGradients incoming);
  void check_and_refine_shape(Output gradient, Output tensor) const;

  GradientJob job_;
  Scope scope_;
  const Body* body_;
  uint32_t first_new_id_;
  Nodes seeded_;
  std::unordered_map<Output, Outputs> contributions_;
  std::unordered_set<Output> recorded_;
  /// For each branch or loop, this lists the tensors inside it that have contributions.
  std::unordered_map<const Node*, Outputs> saved_;
  std::unordered_map<Output, RunningSum> sums_;
};

}  // namespace gradscope
