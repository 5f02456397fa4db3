#pragma once

#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// What a plan is to be given, and what it is to produce.
struct Request {
  Outputs inputs;
  Outputs fetches;
  Nodes targets;
  /// The body that all this lies in; null at the top level.
  const Body* body = nullptr;
  /// Whether a call or branch computes the results that nothing uses.
  bool wants_everything = false;
};

/// The nodes that a request needs, each after those that it depends on. A write comes only when nothing else is
/// ready, so that readers are done with a variable by then; otherwise the order is that of creation.
class Pruned {
 public:
  explicit Pruned(const Request& request);

  const Nodes& order() const { return order_; }
  /// The nodes that must have run before this one.
  Nodes dependencies(const Node& node) const;
  bool is_used(Output tensor) const { return wants_everything_ || used_.contains(tensor); }
  /// What a body of one of these nodes has to compute.
  Request request_for(const Body& body) const;
  /// Refuses, all at once, the nodes that cannot run: unsupported ops, placeholders without a feed, cycles.
  void check_runnable() const;

 private:
  bool is_given(const Node& node) const;
  void find_unsupported(Nodes& found) const;

  const Body* body_;
  bool wants_everything_;
  std::unordered_set<Output> given_;
  /// Of the outputs of nodes with bodies.
  std::unordered_set<Output> used_;
  Nodes order_;
  Nodes stuck_;
};

}  // namespace gradscope
