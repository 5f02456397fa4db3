#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// What a plan is to be given, and what it is to produce.
struct Request {
  Outputs inputs;
  /// One that lies in a branch or loop of the plan stands for the list of its values.
  Outputs fetches;
  Nodes targets;
  /// The body that all this lies in; null at the top level.
  const Body* body = nullptr;
  /// Whether a call or branch computes the results that nothing uses.
  bool wants_everything = false;
};

/// The nodes that a request needs, each after those that it depends on. The nodes in a call are among them, as if the
/// call were inlined; a branch or loop is one node. A write comes only when nothing else is ready, so that readers are
/// done with a variable by then; otherwise the order is that of creation.
class PrunedGraph {
 public:
  explicit PrunedGraph(const Request& request);

  const Nodes& order() const { return order_; }
  /// The tensors that a node's step takes. A call takes those of its results that are used, and a param its operand.
  Outputs inputs(const Node& node) const;
  /// The nodes that must have run before this one.
  Nodes dependencies(const Node& node) const;
  bool is_used(Output tensor) const { return wants_everything_ || used_.contains(tensor); }
  /// The tensors in a branch or loop whose values it has to save.
  Outputs saved_by(const Node& owner) const;
  /// What a body of one of these nodes has to compute: the results that are used, and then the tensors to save.
  Request request_for(const Body& body) const;
  /// Refuses, all at once, the nodes that cannot run: unsupported ops, placeholders without a feed, cycles.
  void check_runnable() const;

 private:
  Nodes find_needed(const Request& request);
  void sort(const Nodes& needed);
  void add_control_dependencies(const Nodes& controls, Nodes& nodes) const;
  void add_call_dependencies(const Body* body, Nodes& nodes) const;
  void find_unsupported(Nodes& found) const;

  const Body* body_;
  bool wants_everything_;
  std::unordered_set<Output> given_;
  /// The bodies of the calls that have a feed somewhere inside.
  std::unordered_set<const Body*> fed_calls_;
  /// The outputs of owners that are needed, and the tensors that are saved.
  std::unordered_set<Output> used_;
  std::unordered_map<const Node*, Outputs> saved_;
  Nodes order_;
  Nodes stuck_;
};

/// Whether running the node is a write to a variable. A call is not: the nodes in it are.
bool is_write(const Node& node);

}  // namespace gradscope
