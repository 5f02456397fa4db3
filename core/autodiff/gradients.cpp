#include "core/autodiff/gradients.h"

#include "core/autodiff/backprop.h"
#include "core/autodiff/blockers.h"
#include "core/graph/bodies.h"

namespace gradscope {
namespace {

void check_request(const Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options) {
  require(!ys.empty(), "A gradient needs at least one y");
  require(!options.seeds || options.seeds->size() == ys.size(), "Give one seed per y: there are ", ys.size(),
          " ys and ", options.seeds ? options.seeds->size() : 0, " seeds",
          ys.size() == 1 ? "; a seed that is an array goes in a list of its own, as [[1, 2]]" : "");
  for (const Output x : xs) graph.check_owns(x);
  for (const Output y : ys) {
    graph.check_owns(y);
    if (kNumbers.contains(y.dtype())) continue;
    y.node->refuse(Code::invalid_argument, "a y must hold numbers, but '", y, "' is ", y.dtype(),
                   y.dtype() == DType::resource ? "; read the variable first" : "; cast it, or choose another y");
  }
}

/// Returns the scope that the gradient goes in: the innermost open body that a y, an x or a seed lies in, or the root.
Scope place_for(Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options) {
  Outputs tensors = ys;
  tensors.insert(tensors.end(), xs.begin(), xs.end());
  for (const Input& seed : options.seeds.value_or(std::vector<Input>()))
    tensors.insert(tensors.end(), seed.outputs().begin(), seed.outputs().end());
  const Body* innermost = nullptr;
  for (const Output tensor : tensors) {
    graph.check_owns(tensor);
    const Body* body = skip_calls(tensor.node->inside);
    if (body && body->is_open && is_within(body, innermost)) innermost = body;
  }
  for (const Output tensor : tensors) graph.check_visible(tensor.node, innermost);
  return innermost ? graph.root().inside(*innermost) : graph.root();
}

Output checked_seed(const Scope& scope, const Input& given, Output y) {
  const Output seed = scope.to_output(given, y.dtype());
  if (seed.dtype() != y.dtype() || !seed.shape().compatible_with(y.shape())) {
    y.node->refuse(Code::invalid_argument, "its seed is ", seed.dtype(), seed.shape(), ", but must be like '", y, "', ",
                   y.dtype(), y.shape());
  }
  return seed;
}

}  // namespace

Scope derivative_scope(Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options) {
  check_name(options.scope);
  const Scope place = place_for(graph, ys, xs, options);
  return place.at_path(graph.names().take_unused_scope(join_path(place.path(), options.scope)));
}

Outputs add_gradients(Graph& graph, const Outputs& ys, const Outputs& xs, const GradientOptions& options) {
  Graph::Transaction transaction(graph);
  const GradientCall call = backward_pass(derivative_scope(graph, ys, xs, options), ys, xs, options);
  graph.record(call);
  transaction.commit();
  return call.results;
}

GradientCall backward_pass(const Scope& root, const Outputs& ys, const Outputs& xs, const GradientOptions& options) {
  Graph& graph = root.graph();
  check_request(graph, ys, xs, options);
  const GradientFlow flow(ys, xs);
  for (const Output x : xs) {
    if (!flow.carries(x) && x.node->is_replaced) {
      x.node->refuse(Code::invalid_argument, "it lies in a loop or branch; choose an x from before that");
    }
    if (!flow.carries(x) && options.unconnected == Unconnected::error) {
      const Error why = Blockers(ys).explain(x);
      throw Error(why.code(), cat(why.what(), ". To get zeros instead, set unconnected to \"zero\""), why.node());
    }
  }

  GradientCall call{.scope = root.path(), .ys = ys, .xs = xs, .first_id = graph.next_id()};
  // A backward branch or loop asks for a tensor inside the forward one, and gets the list of its values.
  std::unordered_map<Output, Output> saved;
  const Scope scope = root.sharing_nodes().substituting([&](Output tensor) {
    const Body* enclosing = skip_calls(tensor.node->inside);
    if (tensor.node->id >= call.first_id || is_within(root.body(), enclosing)) return tensor;
    Output& list = saved[tensor];
    if (!list) list = saved_values(root, tensor);
    return list;
  });

  Backprop backprop({.flow = flow, .call = call}, scope);
  for (size_t i = 0; i < ys.size(); ++i) {
    const Output y = ys[i];
    const Scope for_y = root.for_gradient(*y.node, y);
    if (flow.carries(y)) {
      backprop.contribute(
          y, options.seeds ? checked_seed(for_y, (*options.seeds)[i], y) : for_y.add_op("OnesLike", {y}).output());
    } else if (options.seeds) {
      const Graph::Transaction only_checked(graph);
      checked_seed(for_y, (*options.seeds)[i], y);
    }
  }
  backprop.run();

  for (const Output x : xs) {
    const Scope for_x = scope.for_gradient(*x.node, x);
    Output dx = backprop.gradient(x);
    if (!dx) dx = zero_gradient(for_x, x);
    // A seed can reach an x unchanged, so an Identity is added to put that result under the scope too.
    if (dx.node->id < call.first_id) dx = for_x.add_op("Identity", {dx}).output();
    call.results.push_back(dx);
  }
  call.end_id = graph.next_id();
  return call;
}

}  // namespace gradscope
