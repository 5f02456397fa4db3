#pragma once

#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// What a plan is to be given, and what it is to produce.
struct Request {
  Outputs inputs;
  Outputs fetches;
  Nodes targets;
};

/// Whether running the node changes a variable.
bool writes_variables(const Node& node);

/// The nodes that a request needs, each after those that it depends on. A write comes only when nothing else is
/// ready, so that readers are done with a variable by then; otherwise the order is that of creation.
class Pruned {
 public:
  explicit Pruned(const Request& request);

  const Nodes& order() const { return order_; }
  /// The nodes that must have run before this one.
  Nodes dependencies(const Node& node) const;
  /// Refuses, all at once, the nodes that cannot run: unsupported ops, placeholders without a feed, cycles.
  void check_runnable() const;

 private:
  bool is_given(const Node& node) const;

  std::unordered_set<Output> given_;
  Nodes order_;
  Nodes stuck_;
};

}  // namespace gradscope
