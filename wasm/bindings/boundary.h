#pragma once

#include <emscripten/bind.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/graph/scope.h"

// The functions that JavaScript calls. They trust the types of their arguments, which JavaScript checks first. The
// build reads the signature of each one that is given to `expose`, and writes its TypeScript type to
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

/// A node's `id`, and a scope's position in `HeldGraph::scopes`.
using NodeId = uint32_t;
using ScopeId = uint32_t;

/// Tells JavaScript about the exception being handled, without allocating.
void report_failure();

template <auto Function>
struct Guarded;

/// An exception that left the wasm would leak its stack frames, so JavaScript throws in its place.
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

/// Text is taken as a `val`: Embind would allocate a std::string argument outside the guard.
template <auto Function>
void expose(const char* name) {
  emscripten::function(name, &Guarded<Function>::call);
}

/// Stands for a graph, session or snapshot that JavaScript holds. Never reused.
using Handle = uint32_t;

Handle hold(std::shared_ptr<void> object);
const std::shared_ptr<void>& held(Handle handle);

struct HeldGraph {
  explicit HeldGraph(GraphOptions options) : graph(options), scopes{graph.root()} {}

  Graph graph;
  /// JavaScript knows a scope by its position here. One is empty once the nodes that it refers to are taken back.
  std::vector<std::optional<Scope>> scopes;
  /// For an opened model: takes back all that has been built on it.
  std::optional<Graph::Transaction> since_opening;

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
