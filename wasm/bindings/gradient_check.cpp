#include "core/diagnosis/check_gradients.h"
#include "core/diagnosis/non_finite.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

val verdict_to_js(Verdict verdict) { return text_to_js(kVerdictNames[static_cast<size_t>(verdict)]); }

val comparison_to_js(const Comparison& comparison) {
  return object_of({{"x", output_to_js(comparison.x)},
                    {"index", shape_to_js(comparison.index)},
                    {"analytic", val(comparison.analytic)},
                    {"numeric", val(comparison.numeric)},
                    {"error", val(comparison.error)},
                    {"verdict", verdict_to_js(comparison.verdict)}});
}

Js<"GradientCheckRecord"> run_gradient_check(Handle handle, const Js<"Reference[]">& ys, const Js<"Reference[]">& xs,
                                             const Js<"FeedRecords">& feeds,
                                             const Js<"GradientCheckRequest">& request) {
  HeldSession& state = held_session(handle);
  Graph& graph = state.owner->graph;
  CheckOptions options;
  if (const val given = field(request, "tolerance"); !given.isUndefined()) options.tolerance = given.as<double>();
  if (const val given = field(request, "maxElements"); !given.isUndefined()) options.most_elements = given.as<int>();
  const GradientCheck check = check_gradients(graph, state.session, outputs_from(graph, ys), outputs_from(graph, xs),
                                              feeds_from(graph, feeds), options);
  return object_of({{"ok", val(check.ok)},
                    {"verdict", verdict_to_js(check.verdict)},
                    {"tolerance", val(check.tolerance)},
                    {"comparisons", array_of(check.comparisons, comparison_to_js)},
                    {"worst", val(check.worst)},
                    {"culprit", node_to_js(check.culprit)},
                    {"message", text_to_js(check.message)}});
}

Js<"NonFiniteRecord | null"> run_explanation(Handle handle, const Js<"Reference[]">& fetches,
                                             const Js<"FeedRecords">& feeds, const Js<"Reference[]">& targets) {
  Session& session = held_session(handle).session;
  const Graph& graph = session.graph();
  const auto found =
      explain_non_finite(session, outputs_from(graph, fetches), feeds_from(graph, feeds), nodes_from(graph, targets));
  if (!found) return val::null();
  const auto input_to_js = [](const Tensor& input) { return input ? tensor_to_js(input) : val::null(); };
  return object_of({{"node", node_to_js(found->node)},
                    {"source", output_to_js(found->source)},
                    {"trip", numbers_to_js(found->trip)},
                    {"index", shape_to_js(found->index)},
                    {"value", val(found->value)},
                    {"inputs", array_of(found->inputs, input_to_js)},
                    {"path", nodes_to_js(found->path)},
                    {"message", text_to_js(found->message)}});
}

}  // namespace

EMSCRIPTEN_BINDINGS(gradient_check) {
  expose<run_gradient_check>("checkGradients");
  expose<run_explanation>("explainNonFinite");
}

}  // namespace gradscope::wasm
