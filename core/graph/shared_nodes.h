#pragma once

#include <unordered_map>

#include "core/graph/node.h"

namespace gradscope {

/// A hash of an op and its attributes' names and tensors, for finding equal nodes.
size_t hash_op(std::string_view op, const Attrs& attrs);

/// The nodes made so far by one gradient call, by what was asked for, so that none is made twice.
class SharedNodes {
 public:
  struct Request {
    std::string op;
    Outputs inputs;
    Attrs attrs;
    /// The forward node that the result is reserved for; null for those that all may share.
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
