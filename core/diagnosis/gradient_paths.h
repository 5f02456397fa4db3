#pragma once

#include <functional>
#include <map>

#include "core/autodiff/flow.h"

namespace gradscope {

/// The forward tensors that a loss depends on and the edges between them, as if calls, branches and loops were flat.
class GradientPaths {
 public:
  GradientPaths(Output loss, const Outputs& xs, const Outputs& fed);

  Output loss() const { return order_.back(); }
  const Outputs& xs() const { return xs_; }
  /// Returns the tensors in forward order. Each comes after its inputs, except where a loop feeds a value back.
  const Outputs& order() const { return order_; }
  bool contains(Output tensor) const { return tensors_.contains(tensor); }
  size_t position(Output tensor) const { return tensors_.at(tensor).position; }

  /// Returns the edges that lead to a tensor. A tensor that is fed has none.
  const std::vector<Edge>& edges_into(Output tensor) const { return tensors_.at(tensor).edges; }
  /// Returns the tensors that are computed directly from `tensor`.
  const Outputs& users(Output tensor) const { return tensors_.at(tensor).users; }
  /// Whether a gradient is built along the edge.
  bool carries(const Edge& edge) const {
    return edge.differentiability == Differentiability::open && flow_.carries(edge.from) && flow_.carries(edge.to);
  }
  bool carries(Output tensor) const { return flow_.carries(tensor); }

  /// Whether the tensor's values depend on what is fed.
  bool follows_data(Output tensor) const { return tensors_.at(tensor).follows_data; }
  /// Returns the variable or constant that a tensor is, or that it is read, cast or rearranged from. Returns none for
  /// any other tensor.
  Output source_weight(Output tensor) const { return tensors_.at(tensor).weight; }

  /// Returns `ends` and the tensors that a gradient would reach from them, along the edges that `passes` accepts.
  std::unordered_set<Output> upstream_of(Outputs ends, const std::function<bool(const Edge&)>& passes = {}) const;
  /// Returns the xs that a gradient would reach from `ends`, in the order of `xs()`.
  Outputs upstream_xs(const Outputs& ends) const;

 private:
  struct Entry {
    std::vector<Edge> edges;
    Outputs users;
    size_t position = 0;
    bool follows_data = false;
    Output weight;
  };

  void classify(const Outputs& fed);

  Outputs xs_;
  GradientFlow flow_;
  Outputs order_;
  std::map<Output, Entry> tensors_;
};

/// Whether the tensor holds floats, or is a variable that does.
bool holds_floats(Output tensor);

}  // namespace gradscope
