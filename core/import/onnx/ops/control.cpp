// This file translates If, Loop and Scan, whose subgraphs may use any tensor of the graphs around them.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"
#include "core/ops/control/control.h"

namespace gradscope::onnx {
namespace {

std::vector<Input> as_inputs(const Outputs& tensors) { return {tensors.begin(), tensors.end()}; }

Outputs branch(Translation& t) {
  const GraphRecord& if_true = t.graph("then_branch");
  const GraphRecord& if_false = t.graph("else_branch");
  const Output test = t.as_scalar(t.input());
  // If the condition is known, only its side is translated. Exporters branch on sizes, and the side that is not taken
  // is often invalid for those sizes.
  if (const Tensor* known = t.known().value(test))
    return t.translate_graph(known->scalar<bool>() ? if_true : if_false, t.scope(), {});
  const auto side = [&](const GraphRecord& graph) {
    return [&](const Scope& scope) { return as_inputs(t.translate_graph(graph, scope, {})); };
  };
  return ops::cond(t.scope(), test, side(if_true), side(if_false));
}

/// Builds one trip from its number and the loop-carried values. Returns the new carried values, then the scan outputs.
using Trip = std::function<Outputs(const Emitter& e, Output number, const Outputs& carried)>;
using TripTest = std::function<Output(const Emitter& e, Output number, const Outputs& carried)>;

/// Returns the dtypes of the scan outputs, which their lists need before the loop is built. If the file does not
/// declare them, one trip is built to find them and is then rolled back.
std::vector<Spec> collected_specs(Translation& t, std::span<const ValueRecord> declared, const Outputs& carried,
                                  const Trip& trip) {
  std::vector<Spec> specs;
  for (const ValueRecord& value : declared) specs.push_back({.dtype = value.spec.dtype});
  if (std::ranges::count(specs, DType::unknown, &Spec::dtype) == 0) return specs;
  const Graph::Transaction trial(t.scope().graph());
  const Outputs results = trip(t, t.op("Placeholder", {}, {{"dtype", DType::int64}, {"shape", Shape()}}), carried);
  for (size_t i = 0; i < specs.size(); ++i) specs[i].dtype = results[carried.size() + i].dtype();
  return specs;
}

/// Builds a While, and returns the final carried values followed by each scan output stacked over all trips.
Outputs collecting_loop(Translation& t, const GraphRecord& body, const Outputs& first, const TripTest& test,
                        const Trip& trip) {
  require(body.outputs.size() >= first.size(), "its body has too few outputs");
  std::vector<Spec> items = collected_specs(t, std::span(body.outputs).subspan(first.size()), first, trip);
  Outputs initial = first;
  for (const Spec& item : items) initial.push_back(empty_list(t, item.dtype));
  initial.push_back(t.scalar(0));

  const auto carried_in = [&](const Outputs& variables) {
    return Outputs(variables.begin(), variables.begin() + std::ssize(first));
  };
  Outputs results = ops::while_loop(
      t.scope(),
      [&](const Scope& scope, const Outputs& variables) {
        return test(t.in(scope), variables.back(), carried_in(variables));
      },
      [&](const Scope& scope, const Outputs& variables) {
        const Emitter e = t.in(scope);
        Outputs next = trip(e, variables.back(), carried_in(variables));
        for (size_t i = first.size(); i < next.size(); ++i) {
          items[i - first.size()] = next[i].spec();
          next[i] = e.op("TensorListPushBack", {variables[i], next[i]});
        }
        next.push_back(e.op("AddV2", {variables.back(), 1}));
        return as_inputs(next);
      },
      as_inputs(initial));
  results.pop_back();
  for (size_t i = 0; i < items.size(); ++i)
    results[first.size() + i] = stack_list(t, results[first.size() + i], items[i]);
  return results;
}

/// Translates Loop. Its condition is carried from trip to trip as the first loop variable.
Outputs loop(Translation& t) {
  const GraphRecord& body = t.graph("body");
  const Output most_trips = t.has_input(0) ? t.as_scalar(t.input(0)) : Output();
  Outputs first = t.inputs(2);
  first.insert(first.begin(), t.has_input(1) ? t.as_scalar(t.input(1)) : t.constant(true, DType::boolean));
  const auto test = [&](const Emitter& e, Output number, const Outputs& carried) {
    return most_trips ? e.op("LogicalAnd", {e.op("Less", {number, most_trips}), carried[0]}) : carried[0];
  };
  const auto trip = [&](const Emitter& e, Output number, Outputs inputs) {
    inputs.insert(inputs.begin(), number);
    Outputs results = t.translate_graph(body, e.scope(), inputs);
    results[0] = e.as_scalar(results[0]);
    return results;
  };
  Outputs results = collecting_loop(t, body, first, test, trip);
  results.erase(results.begin());
  return results;
}

Outputs scan(Translation& t) {
  if (t.opset() < 9) fail(Code::unimplemented, "gradscope has Scan only from opset 9 on");
  const GraphRecord& body = t.graph("body");
  Outputs states = t.inputs();
  const int64_t count = t.integer("num_scan_inputs");
  require(count > 0 && count <= std::ssize(states), "its attribute 'num_scan_inputs' is out of range");
  Outputs sequences(states.end() - static_cast<ptrdiff_t>(count), states.end());
  states.resize(states.size() - sequences.size());
  const auto setting = [&](const char* name, size_t i) {
    const Dims given = t.integers(name);
    return i < given.size() ? given[i] : 0;
  };
  const auto directed = [&](Output sequence, int64_t is_reversed) {
    return is_reversed != 0 ? t.op("ReverseV2", {sequence, Dims{0}}) : sequence;
  };
  for (size_t i = 0; i < sequences.size(); ++i) {
    sequences[i] =
        directed(t.move_axis(sequences[i], setting("scan_input_axes", i), 0), setting("scan_input_directions", i));
  }
  const Output length = t.size_along(sequences[0], 0);
  Outputs results = collecting_loop(
      t, body, states,
      [&](const Emitter& e, Output number, const Outputs& /*carried*/) { return e.op("Less", {number, length}); },
      [&](const Emitter& e, Output number, Outputs inputs) {
        for (const Output sequence : sequences) inputs.push_back(e.op("GatherV2", {sequence, number, 0}));
        return t.translate_graph(body, e.scope(), inputs);
      });
  for (size_t i = 0; states.size() + i < results.size(); ++i) {
    Output& collected = results[states.size() + i];
    collected =
        t.move_axis(directed(collected, setting("scan_output_directions", i)), 0, setting("scan_output_axes", i));
  }
  return results;
}

}  // namespace

OpTable control_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"If", branch},
      {"Loop", loop},
      {"Scan", scan},
  });
  return kOps;
}

}  // namespace gradscope::onnx
