#include "core/diagnosis/diagnose.h"

#include "core/training/default_output.h"
#include "core/training/losses.h"
#include "core/training/random_batch.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/statistics.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

val optional_to_js(std::optional<double> number) { return number ? val(*number) : val::null(); }

val report_to_js(const TensorReport& tensor, StatisticsTable& table) {
  const auto trip_to_js = [&](const TensorReport::Trip& trip) {
    return object_of(
        {{"trip", numbers_to_js(trip.trip)}, {"value", table.add(trip.value)}, {"gradient", table.add(trip.gradient)}});
  };
  const auto contribution_to_js = [&](const auto& each) {
    return pair_of(node_to_js(each.first), table.add(each.second));
  };
  return object_of({{"output", output_to_js(tensor.tensor)},
                    {"shape", shape_to_js(tensor.shape)},
                    {"value", table.add(tensor.value)},
                    {"gradient", table.add(tensor.gradient)},
                    {"contributions", array_of(tensor.contributions, contribution_to_js)},
                    {"deadShare", optional_to_js(tensor.dead_share)},
                    {"saturatedShare", optional_to_js(tensor.saturated_share)},
                    {"trips", array_of(tensor.trips, trip_to_js)}});
}

val finding_to_js(const Finding& finding) {
  return object_of({{"kind", text_to_js(name_of(finding.kind))},
                    {"node", node_to_js(finding.node)},
                    {"message", text_to_js(finding.message)},
                    {"affected", outputs_to_js(finding.affected)},
                    {"path", nodes_to_js(finding.path)}});
}

Js<"DiagnosisRecord"> run_diagnosis(Handle handle, const Js<"Reference">& loss, const Js<"FeedRecords">& feeds,
                                    const Js<"Reference[] | undefined">& xs) {
  HeldSession& held = held_session(handle);
  Graph& graph = held.owner->graph;
  const Diagnosis found = diagnose(graph, held.session, output_from(graph, loss), feeds_from(graph, feeds),
                                   xs.isUndefined() ? std::nullopt : std::optional(outputs_from(graph, xs)));
  StatisticsTable table;
  const auto layer_to_js = [&](const LayerReport& layer) {
    return object_of({{"name", text_to_js(layer.name)},
                      {"report", report_to_js(layer.result, table)},
                      {"weightGradientNorm", optional_to_js(layer.weight_gradient_norm)}});
  };
  const auto weight_to_js = [&](const WeightReport& weight) {
    return object_of({{"name", text_to_js(weight.name)},
                      {"report", report_to_js(weight.tensor, table)},
                      {"ratio", optional_to_js(weight.ratio)}});
  };
  return object_of(
      {{"loss", val(found.loss)},
       {"findings", array_of(found.findings, finding_to_js)},
       {"notes", array_of(found.notes, text_to_js)},
       {"layers", array_of(found.layers, layer_to_js)},
       {"weights", array_of(found.weights, weight_to_js)},
       {"tensors", array_of(found.tensors, [&](const TensorReport& each) { return report_to_js(each, table); })},
       {"statistics", table.to_js()}});
}

Js<"LossRecord"> add_loss_nodes(Handle graph, ScopeId scope, const Js<"Reference">& output,
                                const Js<"LossRequest">& request) {
  const Scope& place = scope_at(graph, scope);
  const auto integer = [](const val& number) { return static_cast<int64_t>(number.as<double>()); };
  LossOptions options{.kind = parse_loss_kind(text_field(request, "kind")),
                      .index = list_from(field(request, "index"), integer),
                      .seed = integer(field(request, "seed"))};
  for (const Input& labels : inputs_from(place.graph(), field(request, "labels"))) options.labels = labels;
  const Loss loss = add_loss(place, output_from(place.graph(), output), options);
  return object_of({{"loss", output_to_js(loss.value)}, {"kind", text_to_js(name_of(loss.kind))}});
}

Js<"OutputId | null"> find_default_output(Handle graph) {
  const Output found = default_output(held_graph(graph).graph);
  return found ? output_to_js(found) : val::null();
}

Js<"[OutputId, TensorRecord][]"> make_random_batch(Handle handle, const Js<"Reference[]">& fetches,
                                                   const Js<"FeedRecords">& given, int32_t size, int32_t seed) {
  const Graph& graph = held_graph(handle).graph;
  const std::vector<Feed> feeds = random_batch(graph, outputs_from(graph, fetches),
                                               {.size = size, .seed = seed, .given = feeds_from(graph, given)});
  return array_of(feeds, [](const Feed& feed) {
    return pair_of(output_to_js(feed.output), tensor_to_js(feed.value.as(feed.output.dtype())));
  });
}

}  // namespace

EMSCRIPTEN_BINDINGS(diagnosis) {
  expose<run_diagnosis>("diagnose");
  expose<add_loss_nodes>("addLoss");
  expose<find_default_output>("defaultOutput");
  expose<make_random_batch>("randomBatch");
}

}  // namespace gradscope::wasm
