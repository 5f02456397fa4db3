#include "core/autodiff/transforms.h"

#include <algorithm>

#include "core/autodiff/backprop.h"
#include "core/graph/bodies.h"
#include "core/ops/control/control.h"
#include "core/ops/gradient_tools.h"

namespace gradscope {
namespace {

Nodes nodes_from(const Graph& graph, uint32_t first_id) {
  return nodes_of(graph, {.first_id = first_id, .end_id = graph.next_id()});
}

/// Returns the added nodes that lie directly in the scope's body and that the results do not need.
std::unordered_set<const Node*> unneeded_nodes(const Scope& scope, const Nodes& added, const Outputs& results) {
  std::unordered_set<const Node*> unneeded;
  for (const Node* node : added) {
    if (node->inside == scope.body()) unneeded.insert(node);
  }
  Nodes needed;
  const auto need = [&](const Node* node) {
    while (node && node->inside && node->inside != scope.body()) node = node->inside->owner;
    if (unneeded.erase(node) > 0) needed.push_back(node);
  };
  for (const Output result : results) need(result.node);
  while (!needed.empty()) {
    const Node* node = needed.back();
    needed.pop_back();
    for (const Output input : node->inputs) need(input.node);
    for (const Node* control : node->control_inputs) need(control);
    for (const Output used : node->custom_gradient ? node->custom_gradient->captures : Outputs()) need(used.node);
  }
  return unneeded;
}

/// Removes the nodes from `first_id` on that the results do not need, and renumbers the names of the rest. A node whose
/// origin is another new node takes over that node's origin.
void keep_needed_nodes(const Scope& scope, uint32_t first_id, const Outputs& results) {
  Graph& graph = scope.graph();
  const Nodes added = nodes_from(graph, first_id);
  for (const Node* each : added) {
    Node& node = graph.edit(*each);
    while (node.origin && node.origin->id >= first_id) node.origin = node.origin->origin;
    if (node.derivative_of && node.derivative_of.node->id >= first_id) node.derivative_of = {};
  }
  graph.remove(unneeded_nodes(scope, added, results));
  std::unordered_map<std::string, int> counts;
  for (const Node* node : nodes_from(graph, first_id)) {
    const std::string base = join_path(scope.path(), node->op);
    if (node->inside != scope.body() || !node->bodies.empty() || !node->name.starts_with(base)) continue;
    const int count = counts[node->op]++;
    const std::string name = count == 0 ? base : cat(base, "_", count);
    if (!graph.find(name)) graph.rename(*node, name);
  }
}

/// Computes a Jacobian-vector product by two backward passes. The first pass multiplies placeholder seeds by the
/// transposed Jacobian, and so is linear in them. Differentiating it with respect to those seeds therefore multiplies
/// the tangents by the Jacobian itself. The first pass's values are not needed, so its unused nodes are removed.
Outputs jvp_pass(const Scope& scope, const Outputs& ys, const Outputs& xs, const std::vector<Input>& tangents,
                 Unconnected unconnected) {
  const uint32_t first_id = scope.graph().next_id();
  Outputs seeds;
  for (const Output y : ys) {
    const Scope for_y = scope.for_gradient(*y.node, y);
    seeds.push_back(y.shape().is_known()
                        ? for_y.add_op("Fill", {y.shape().dims(), for_y.constant(0, y.dtype())}).output()
                        : zero_gradient(for_y, y));
  }
  const GradientOptions first{.seeds = std::vector<Input>(seeds.begin(), seeds.end()), .unconnected = unconnected};
  const Outputs gradients = backward_pass(scope, ys, xs, first).results;
  Outputs results =
      backward_pass(scope, gradients, seeds, {.seeds = tangents, .unconnected = Unconnected::zero}).results;
  for (Output& result : results) {
    if (result.node->id < first_id) result = scope.add_op("Identity", {result}).output();
  }
  keep_needed_nodes(scope, first_id, results);
  return results;
}

/// Estimates how many elements a tensor has, with a guess for each size that is not known.
double rough_size(Output tensor) {
  constexpr double kUsualSize = 32;
  const Shape shape = gradient_spec(tensor).shape;
  double size = shape.has_rank() ? 1 : kUsualSize * kUsualSize;
  for (const int64_t length : shape.dims()) size *= length == kUnknown ? kUsualSize : static_cast<double>(length);
  return size;
}

Output build_jacobian(const Scope& s, Output y, Output x, Unconnected unconnected) {
  const auto op = [](const Scope& scope, std::string_view name, Operands inputs, const Attrs& attrs = kNoAttrs) {
    return scope.add_op(name, inputs, attrs).output();
  };
  const bool is_forward = rough_size(x) < rough_size(y);
  const Spec x_spec = gradient_spec(x);
  const Shape shape = y.shape().has_rank() && x_spec.shape.has_rank() ? y.shape() + x_spec.shape : Shape::unknown();
  // Each pass starts from one element of `seeded`, and gives the slopes for all elements of the other tensor.
  const Output seeded = is_forward ? x : y;
  const DType seed_dtype = gradient_spec(seeded).dtype;
  const auto pass = [&](const Scope& scope, Output seed) {
    const Output slopes =
        is_forward ? jvp_pass(scope, {y}, {x}, {seed}, unconnected)[0]
                   : backward_pass(scope, {y}, {x}, {.seeds = {{seed}}, .unconnected = unconnected}).results[0];
    return slopes.dtype() == x_spec.dtype ? slopes : op(scope, "Cast", {slopes}, {{"DstT", x_spec.dtype}});
  };
  if (gradient_spec(seeded).shape.rank() == 0) return pass(s, s.constant(1, seed_dtype));

  const Output y_sizes = ops::shape_of(s, y);
  const Output x_sizes = ops::shape_of(s, x);
  const Output count = op(s, "Prod", {is_forward ? x_sizes : y_sizes});
  const Output row_shape = op(s, "Prod", {is_forward ? y_sizes : x_sizes}, {{"keep_dims", true}});
  const Attrs of_rows{{"element_dtype", x_spec.dtype}};
  const auto has_more_rows = [&](const Scope& scope, const Outputs& state) {
    return op(scope, "Less", {state[0], count});
  };
  const auto add_row = [&](const Scope& scope, const Outputs& state) {
    const Output one = scope.constant(1, seed_dtype);
    const Output unit = op(scope, "OneHot", {state[0], count, one, scope.constant(0, seed_dtype)});
    const Output slopes = pass(scope, op(scope, "Reshape", {unit, is_forward ? x_sizes : y_sizes}));
    const Output rows = op(scope, "TensorListSetItem", {state[1], state[0], op(scope, "Reshape", {slopes, Dims{-1}})});
    return std::vector<Input>{op(scope, "AddV2", {state[0], 1}), rows};
  };
  const Output start = s.constant(0, DType::int32);
  const Output rows =
      ops::while_loop(s, has_more_rows, add_row, {start, op(s, "TensorListReserve", {row_shape, count}, of_rows)})[1];
  Output matrix = op(s, "TensorListStack", {rows, row_shape}, of_rows);
  if (is_forward) matrix = op(s, "Transpose", {matrix, Dims{1, 0}});
  const Output sizes =
      shape.is_known() ? s.constant(shape.dims(), DType::int32) : op(s, "ConcatV2", {Outputs{y_sizes, x_sizes}, 0});
  const Output jacobian = op(s, "Reshape", {matrix, sizes});
  s.graph().edit(*jacobian.node).outputs[0].shape = merge(jacobian.shape(), shape);
  return jacobian;
}

/// Runs `build` under a new scope, and records what it adds.
Outputs add_transform(Graph& graph, GradientCall call, const GradientOptions& placement,
                      const std::function<Outputs(const Scope&)>& build) {
  Graph::Transaction transaction(graph);
  const Scope scope = derivative_scope(graph, call.ys, call.xs, placement);
  for (const Output y : call.ys) {
    if (!kFloats.contains(y.dtype()))
      y.node->refuse(Code::invalid_argument, "a y must hold floats, but '", y, "' is ", y.dtype(), "; read or cast it");
  }
  call.scope = scope.path();
  call.first_id = graph.next_id();
  call.results = build(scope);
  keep_needed_nodes(scope, call.first_id, call.results);
  call.end_id = graph.next_id();
  graph.record(call);
  transaction.commit();
  return call.results;
}

}  // namespace

Outputs add_jvp(Graph& graph, const Outputs& ys, const Outputs& xs, const std::vector<Input>& tangents,
                const TransformOptions& options) {
  require(!xs.empty(), "A jvp needs at least one x");
  require(tangents.size() == xs.size(), "Give one tangent per x: there are ", xs.size(), " xs and ", tangents.size(),
          " tangents", xs.size() == 1 ? "; a tangent that is an array goes in a list of its own, as [[1, 2]]" : "");
  const GradientOptions placement{.scope = options.scope.value_or("jvp"), .seeds = tangents};
  return add_transform(graph, {.kind = Derivative::jvp, .ys = ys, .xs = xs}, placement, [&](const Scope& scope) {
    std::vector<Input> checked;
    for (size_t i = 0; i < xs.size(); ++i) {
      const Spec wanted = gradient_spec(xs[i]);
      const Output tangent = scope.for_gradient(*xs[i].node, xs[i]).to_output(tangents[i], wanted.dtype);
      if (tangent.dtype() != wanted.dtype || !tangent.shape().compatible_with(wanted.shape)) {
        xs[i].node->refuse(Code::invalid_argument, "its tangent is ", tangent.dtype(), tangent.shape(),
                           ", but must be like '", xs[i], "', ", wanted.dtype, wanted.shape);
      }
      checked.emplace_back(tangent);
    }
    return jvp_pass(scope, ys, xs, checked, options.unconnected);
  });
}

Output add_jacobian(Graph& graph, Output y, Output x, const TransformOptions& options) {
  return add_transform(
      graph, {.kind = Derivative::jacobian, .ys = {y}, .xs = {x}}, {.scope = options.scope.value_or("jacobian")},
      [&](const Scope& scope) { return Outputs{build_jacobian(scope, y, x, options.unconnected)}; })[0];
}

Output add_hessian(Graph& graph, Output y, Output x, const TransformOptions& options) {
  const auto build = [&](const Scope& scope) {
    if (y.shape().rank() > 0) {
      y.node->refuse(Code::invalid_argument, "a Hessian is of a scalar, but '", y, "' has the shape ", y.shape(),
                     "; sum it, or pick one element");
    }
    // If the rank of y is unknown, the reshape makes the run fail unless y has a single element.
    const Output scalar =
        y.shape().has_rank() ? y : scope.add_op("Reshape", {y, scope.constant(Dims{}, DType::int32)}).output();
    const Output gradient = backward_pass(scope, {scalar}, {x}, {.unconnected = options.unconnected}).results[0];
    return Outputs{build_jacobian(scope, gradient, x, Unconnected::zero)};
  };
  return add_transform(graph, {.kind = Derivative::hessian, .ys = {y}, .xs = {x}},
                       {.scope = options.scope.value_or("hessian")}, build)[0];
}

}  // namespace gradscope
