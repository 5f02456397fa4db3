#pragma once

#include <unordered_map>

#include "core/graph/node.h"

namespace gradscope {

/// Hashes an op's name and the first bytes of its tensor attributes, for finding equal nodes.
size_t hash_op(std::string_view op, const Attrs& attrs);

/// Remembers the nodes that one gradient call has made, by op, inputs and attributes, so that none is made twice.
class SharedNodes {
 public:
  struct Request {
    std::string op;
    Outputs inputs;
    Attrs attrs;
    /// The forward node whose gradient alone may use the result. It is null for a node that all gradients may share.
    const Node* origin;

    bool operator==(const Request&) const = default;
  };

  const Node* find(const Request& request) const;
  void remember(Request request, const Node& node) { made_.emplace(std::move(request), &node); }

 private:
  struct Hash {
    size_t operator()(const Request& request) const;
  };

  std::unordered_map<Request, const Node*, Hash> made_;
};

}  // namespace gradscope
