#include "core/training/minimize.h"
#include "core/training/variables.h"
#include "wasm/bindings/from_js.h"
#include "wasm/bindings/session.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

/// `initial` is a list of one operand.
NodeId add_variable(Handle graph, ScopeId scope, const Js<"string">& name, const Js<"[OperandRecord]">& initial,
                    bool is_resource) {
  const Scope& place = scope_at(graph, scope);
  const VariableKind kind = is_resource ? VariableKind::resource : VariableKind::ref;
  return variable(place, text_from(name), inputs_from(place.graph(), initial)[0], kind).node->id;
}

NodeId add_initializer(Handle graph, ScopeId scope) { return initialize_variables(scope_at(graph, scope)).id; }

val left_out_to_js(const LeftOut& each) {
  return object_of({{"variable", output_to_js(each.variable)},
                    {"reason", text_to_js(each.reason)},
                    {"isBlocked", val(each.is_blocked)}});
}

Js<"TrainingRecord"> add_minimize(Handle graph, ScopeId scope, const Js<"Reference">& loss,
                                  const Js<"MinimizeRequest">& request) {
  const Scope& place = scope_at(graph, scope);
  MinimizeOptions options{.optimizer = static_cast<Optimizer>(field(request, "optimizer").as<int>()),
                          .nesterov = field(request, "nesterov").as<bool>()};
  for (const Input& rate : inputs_from(place.graph(), field(request, "learningRate"))) options.learning_rate = rate;
  for (const auto& [key, setting] : {std::pair("momentum", &options.momentum), std::pair("beta1", &options.beta1),
                                     std::pair("beta2", &options.beta2), std::pair("epsilon", &options.epsilon),
                                     std::pair("weightDecay", &options.weight_decay)}) {
    if (const val given = field(request, key); !given.isUndefined()) *setting = given.as<double>();
  }
  if (const val given = field(request, "clipNorm"); !given.isUndefined()) options.clip_norm = given.as<double>();
  if (const val given = field(request, "variables"); !given.isUndefined()) {
    options.variables = outputs_from(place.graph(), given);
  }
  const Training training = minimize(place, output_from(place.graph(), loss), options);
  return object_of({{"step", node_to_js(training.step)},
                    {"variables", outputs_to_js(training.variables)},
                    {"gradients", outputs_to_js(training.gradients)},
                    {"leftOut", array_of(training.left_out, left_out_to_js)}});
}

Js<"[name: string, value: TensorRecord][]"> get_variables(Handle session) {
  return array_of(held_session(session).session.variables(), [](const auto& variable) {
    return pair_of(text_to_js(variable.first.node->name), tensor_to_js(variable.second));
  });
}

void set_variables(Handle handle, const Js<"FeedRecords">& pairs) {
  Session& session = held_session(handle).session;
  session.set_variables(feeds_from(session.graph(), pairs));
}

}  // namespace

EMSCRIPTEN_BINDINGS(training) {
  expose<add_variable>("addVariable");
  expose<add_initializer>("addInitializer");
  expose<add_minimize>("addMinimize");
  expose<get_variables>("getVariables");
  expose<set_variables>("setVariables");
}

}  // namespace gradscope::wasm
