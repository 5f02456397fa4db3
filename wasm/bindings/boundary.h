#pragma once

#include <emscripten/bind.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/graph/scope.h"

// JavaScript calls the core through the functions that are given to `expose`. They trust the types of their arguments,
// which JavaScript checks first. The build reads their signatures, and writes their TypeScript types to
// wasm/generated/native.ts.
namespace gradscope::wasm {

using emscripten::val;

template <size_t kSize>
struct TypeScriptType {
  consteval TypeScriptType(const char (& /*text*/)[kSize]) {}  // NOLINT(*-avoid-c-arrays)
};

/// A JavaScript value with this TypeScript type. The names in the type are those that wasm/src/native.ts exports.
template <TypeScriptType>
using Js = val;

/// JavaScript refers to a node by its `id`, and to a scope by its position in `HeldGraph::scopes`.
using NodeId = uint32_t;
using ScopeId = uint32_t;

/// Tells JavaScript about the exception being handled, without allocating.
void report_failure();

template <auto Function>
struct Guarded;

/// Catches a function's exceptions and reports them for JavaScript to throw. An exception that left the wasm would leak
/// its stack frames.
template <class Result, class... Arguments, Result (*Function)(Arguments...)>
struct Guarded<Function> {
  static Result call(Arguments... arguments) {
    try {
      return Function(arguments...);
    } catch (...) {
      report_failure();
      return Result();
    }
  }
};

/// Makes a function callable from JavaScript. The function must take text as a `val`, since Embind would allocate a
/// std::string argument outside the guard.
template <auto Function>
void expose(const char* name) {
  emscripten::function(name, &Guarded<Function>::call);
}

/// Identifies a graph, session or snapshot that JavaScript holds. A handle is never reused.
using Handle = uint32_t;

Handle hold(std::shared_ptr<void> object);
const std::shared_ptr<void>& held(Handle handle);

struct HeldGraph {
  explicit HeldGraph(GraphOptions options) : graph(options), scopes{graph.root()} {}

  Graph graph;
  /// JavaScript knows a scope by its position here. An entry is emptied when the nodes that it refers to are rolled
  /// back.
  std::vector<std::optional<Scope>> scopes;
  /// An opened model keeps this transaction open, so that a reset can roll back all that has been built on it.
  std::optional<Graph::Transaction> changes_since_opening;

  void take_back_scopes(size_t first) {
    std::fill(scopes.begin() + static_cast<ptrdiff_t>(first), scopes.end(), std::nullopt);
  }
};

inline HeldGraph& held_graph(Handle handle) { return *static_cast<HeldGraph*>(held(handle).get()); }
inline const Scope& scope_at(Handle graph, uint32_t scope) {
  const auto& scopes = held_graph(graph).scopes;
  require(scope < scopes.size(), "this scope is not the graph's; start from graph.root");
  if (!scopes[scope]) {
    fail(Code::failed_precondition, "this scope is finished: it was taken back with the callback that made it");
  }
  return *scopes[scope];
}

}  // namespace gradscope::wasm
