#pragma once

#include <span>

#include "core/graph/node.h"

namespace gradscope {

/// Watches a plain run, node by node.
class Observer {
 public:
  virtual ~Observer() = default;

  virtual void ran(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) = 0;
  /// Comes just before `ran` for a loop.
  virtual void looped(const Node& /*loop*/, int64_t /*trips*/) {}
  /// Whether the run goes on after this failure.
  virtual bool tolerates(const Node& /*node*/, const Error& /*error*/) { return false; }
  /// Whether to leave a node out, as one must that needs a node that failed.
  virtual bool skips(const Node& /*node*/) { return false; }
};

}  // namespace gradscope
