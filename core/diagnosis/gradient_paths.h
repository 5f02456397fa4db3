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
  /// Each comes after those that it is computed from, except round a loop.
  const Outputs& order() const { return order_; }
  bool contains(Output tensor) const { return tensors_.contains(tensor); }
  size_t position(Output tensor) const { return tensors_.at(tensor).position; }

  /// A tensor that is fed has none.
  const std::vector<Edge>& edges_into(Output tensor) const { return tensors_.at(tensor).edges; }
  /// The tensors that are computed from it directly.
  const Outputs& users(Output tensor) const { return tensors_.at(tensor).users; }
  /// Whether a gradient is built along the edge.
  bool carries(const Edge& edge) const {
    return edge.passage == Differentiability::open && flow_.carries(edge.from) && flow_.carries(edge.to);
  }
  bool carries(Output tensor) const { return flow_.carries(tensor); }

  /// Whether its values depend on what is fed.
  bool follows_data(Output tensor) const { return tensors_.at(tensor).follows_data; }
  /// The variable or constant that a tensor is, read, cast or rearranged. None for any other tensor.
  Output weight_behind(Output tensor) const { return tensors_.at(tensor).weight; }

  /// The tensors that a gradient at these would reach by the edges that pass the test, with themselves.
  std::unordered_set<Output> upstream_of(Outputs ends, const std::function<bool(const Edge&)>& passes = {}) const;
  /// The xs among them, in their order.
  Outputs xs_behind(const Outputs& ends) const;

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

/// Whether it holds floats, or is a variable that does.
bool holds_floats(Output tensor);

}  // namespace gradscope
