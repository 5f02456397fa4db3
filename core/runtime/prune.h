#pragma once

#include <unordered_map>
#include <unordered_set>

#include "core/graph/node.h"

namespace gradscope {

/// What a plan is to be given, and what it is to produce.
struct Request {
  Outputs inputs;
  /// The tensors to compute. A fetch that lies inside a branch or loop gives the list of all its values.
  Outputs fetches;
  /// The nodes to run for their effects alone.
  Nodes targets;
  /// The body that the plan is for, or null for the top level.
  const Body* body = nullptr;
  /// Whether calls and branches also compute the results that nothing uses, as a trace needs.
  bool computes_unused = false;
};

/// The nodes that a request needs, in the order in which they will run. Each comes after the nodes that it depends on.
/// The nodes in a call are listed as if the call were inlined, whereas a branch or loop is one node.
///
/// Of the nodes that are ready to run, the one created first goes first, but a write to a variable goes only when
/// nothing else is ready. So a read runs before a write that it does not depend on wherever it can, and seldom needs a
/// snapshot; lower.h has an example.
class PrunedGraph {
 public:
  explicit PrunedGraph(const Request& request);

  const Nodes& order() const { return order_; }
  /// Returns the tensors that a node's step takes. A call takes the results of its body that are used, and a call's
  /// param takes its operand.
  Outputs inputs(const Node& node) const;
  /// Returns the nodes that must have run before this one.
  Nodes dependencies(const Node& node) const;
  bool is_used(Output tensor) const { return computes_unused_ || used_.contains(tensor); }
  /// Returns the tensors inside a branch or loop whose values it has to save.
  Outputs saved_by(const Node& owner) const;
  /// Returns the request for a body of one of these nodes. It fetches the results that are used, and then the tensors
  /// to save.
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
  bool computes_unused_;
  /// The request's inputs, which need not be computed.
  std::unordered_set<Output> given_;
  /// The bodies of the calls that have a feed somewhere inside.
  std::unordered_set<const Body*> fed_calls_;
  /// The outputs of owners that are needed, and the tensors that are saved.
  std::unordered_set<Output> used_;
  std::unordered_map<const Node*, Outputs> saved_;
  Nodes order_;
  /// The needed nodes that are missing from `order_`, because they wait on a cycle.
  Nodes blocked_by_cycle_;
};

/// Whether running the node writes a variable. A call does not count, since it is inlined and its nodes do the writing.
bool is_write(const Node& node);

}  // namespace gradscope
