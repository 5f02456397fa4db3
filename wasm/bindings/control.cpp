#include "core/ops/control/control.h"

#include "wasm/bindings/from_js.h"
#include "wasm/bindings/to_js.h"

namespace gradscope::wasm {
namespace {

/// Calls JavaScript's callbacks for one branch or loop.
class Callbacks {
 public:
  Callbacks(Handle graph, val call)
      : owner_(std::static_pointer_cast<HeldGraph>(held(graph))),
        call_(std::move(call)),
        first_scope_(owner_->scopes.size()) {}
  Callbacks(const Callbacks&) = delete;
  Callbacks& operator=(const Callbacks&) = delete;
  ~Callbacks() {
    if (std::uncaught_exceptions() > 0) retire_scopes();
  }

  /// A copy, since the callbacks add to the list that it is in.
  Scope scope(uint32_t id) const { return owner_->scopes.at(id); }

  std::vector<Input> call(int which, const Scope& inside, const Outputs& variables) {
    if (which == 0) retire_scopes();
    owner_->scopes.push_back(inside);
    const val results = call_(which, owner_->scopes.size() - 1, outputs_to_js(variables));
    require(!results.isNull(), "the callback threw");
    return inputs_from(owner_->graph, results);
  }

 private:
  /// The scopes of an attempt that was taken back may refer to its nodes. The first is that of a finished body, which
  /// refuses all use, so the others become it.
  void retire_scopes() {
    std::vector<Scope>& scopes = owner_->scopes;
    for (size_t id = first_scope_ + 1; id < scopes.size(); ++id) scopes[id] = scopes[first_scope_];
  }

  /// A callback may dispose of the graph.
  std::shared_ptr<HeldGraph> owner_;
  val call_;
  size_t first_scope_;
};

/// `predicate` is a list of one operand.
val add_cond(Handle graph, uint32_t scope, const val& predicate, const val& call) {
  Callbacks callbacks(graph, call);
  const Scope place = callbacks.scope(scope);
  return outputs_to_js(ops::cond(
      place, inputs_from(place.graph(), predicate)[0],
      [&](const Scope& inside) { return callbacks.call(0, inside, {}); },
      [&](const Scope& inside) { return callbacks.call(1, inside, {}); }));
}

val add_while_loop(Handle graph, uint32_t scope, const val& initial, const val& call) {
  Callbacks callbacks(graph, call);
  const Scope place = callbacks.scope(scope);
  const auto condition = [&](const Scope& inside, const Outputs& variables) {
    const std::vector<Input> results = callbacks.call(0, inside, variables);
    require(results.size() == 1, "the condition must give one bool, not ", results.size(), " results");
    return results[0];
  };
  const auto body = [&](const Scope& inside, const Outputs& variables) { return callbacks.call(1, inside, variables); };
  return outputs_to_js(ops::while_loop(place, condition, body, inputs_from(place.graph(), initial)));
}

}  // namespace

EMSCRIPTEN_BINDINGS(control) {
  expose<add_cond>("addCond");
  expose<add_while_loop>("addWhileLoop");
}

}  // namespace gradscope::wasm
