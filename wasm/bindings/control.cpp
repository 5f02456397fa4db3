#include "core/ops/control/control.h"

#include "wasm/bindings/from_js.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

/// Calls JavaScript's callbacks for the bodies of one node.
class Callbacks {
 public:
  Callbacks(Handle graph, val call)
      : owner_(std::static_pointer_cast<HeldGraph>(held(graph))),
        call_(std::move(call)),
        first_scope_(owner_->scopes.size()) {}
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() {
    if (std::uncaught_exceptions() > 0) owner_->take_back_scopes(first_scope_);
  }

  /// Calls callback number `which`, and returns its results as a list of operands.
  val call(int which, const Scope& inside, const Outputs& arguments) {
    // A while loop may be built more than once. Each attempt starts with callback 0, and drops the last one's scopes.
    if (which == 0) owner_->take_back_scopes(first_scope_);
    owner_->scopes.emplace_back(inside);
    val results = call_(which, owner_->scopes.size() - 1, outputs_to_js(arguments));
    require(!results.isNull(), "the callback threw");
    return results;
  }

  std::vector<Input> inputs(int which, const Scope& inside, const Outputs& arguments) {
    return inputs_from(owner_->graph, call(which, inside, arguments));
  }

 private:
  /// This keeps the graph alive, since a callback may dispose of it.
  std::shared_ptr<HeldGraph> owner_;
  val call_;
  size_t first_scope_;
};

/// Copies a scope. A reference could dangle, since the callbacks add to the vector that holds the scope.
Scope copy_of_scope(Handle graph, uint32_t scope) { return scope_at(graph, scope); }

/// `predicate` is a list of one operand.
Js<"OutputId[]"> add_cond(Handle graph, ScopeId scope, const Js<"[OperandRecord]">& predicate,
                          const Js<"BodyCallback">& call) {
  Callbacks callbacks(graph, call);
  const Scope place = copy_of_scope(graph, scope);
  return outputs_to_js(ops::cond(
      place, inputs_from(place.graph(), predicate)[0],
      [&](const Scope& inside) { return callbacks.inputs(0, inside, {}); },
      [&](const Scope& inside) { return callbacks.inputs(1, inside, {}); }));
}

Js<"OutputId[]"> add_while_loop(Handle graph, ScopeId scope, const Js<"OperandRecord[]">& initial,
                                const Js<"BodyCallback">& call) {
  Callbacks callbacks(graph, call);
  const Scope place = copy_of_scope(graph, scope);
  const auto condition = [&](const Scope& inside, const Outputs& variables) {
    const std::vector<Input> results = callbacks.inputs(0, inside, variables);
    require(results.size() == 1, "the condition must give one bool, not ", results.size(), " results");
    return results[0];
  };
  const auto body = [&](const Scope& inside, const Outputs& variables) {
    return callbacks.inputs(1, inside, variables);
  };
  return outputs_to_js(ops::while_loop(place, condition, body, inputs_from(place.graph(), initial)));
}

/// The second callback gets the inputs, the outputs and their gradients in one list, and may give null for an input.
Js<"OutputId[]"> add_custom_gradient(Handle graph, ScopeId scope, const Js<"OperandRecord[]">& inputs,
                                     const Js<"BodyCallback">& call) {
  Callbacks callbacks(graph, call);
  const Scope place = copy_of_scope(graph, scope);
  const auto forward = [&](const Scope& inside, const Outputs& params) { return callbacks.inputs(0, inside, params); };
  const auto backward = [&](const Scope& inside, const ops::CustomGradientArguments& given) {
    Outputs all = given.inputs;
    for (const Outputs* more : {&given.outputs, &given.dys}) all.insert(all.end(), more->begin(), more->end());
    return list_from(callbacks.call(1, inside, all), [&](const val& dx) {
      return dx.isNull() ? std::nullopt : std::optional(input_from(place.graph(), dx));
    });
  };
  return outputs_to_js(ops::custom_gradient(place, inputs_from(place.graph(), inputs), forward, backward));
}

/// Calls the callback, and then removes whatever it added to the graph.
void with_scratch(Handle graph, const Js<"() => void">& call) {
  const auto owner = std::static_pointer_cast<HeldGraph>(held(graph));
  const size_t first_scope = owner->scopes.size();
  const Graph::Transaction never_committed(owner->graph);
  call();
  owner->take_back_scopes(first_scope);
}

}  // namespace

EMSCRIPTEN_BINDINGS(control) {
  expose<add_cond>("addCond");
  expose<add_while_loop>("addWhileLoop");
  expose<add_custom_gradient>("addCustomGradient");
  expose<with_scratch>("withScratch");
}

}  // namespace gradscope::wasm
