#pragma once

#include "core/runtime/session.h"
#include "wasm/bindings/boundary.h"

namespace gradscope::wasm {

/// A prepared run and a tensor per feed, which JavaScript overwrites in place.
struct StagedRun {
  PreparedRun run;
  std::vector<Tensor> values;
};

struct HeldSession {
  std::shared_ptr<HeldGraph> owner;
  Session session;
  /// JavaScript chooses the slots, and bounds their number.
  std::vector<std::unique_ptr<StagedRun>> slots;
  /// The last run's. They go back to the session before the next: a held result makes a variable's write a copy.
  std::vector<Tensor> results;
  /// Each feed's address, 0 if it must be staged again; then each result's dtype, address, rank and sizes.
  std::vector<double> table;
};

inline HeldSession& held_session(Handle handle) { return *static_cast<HeldSession*>(held(handle).get()); }

/// From pairs of a reference and a value.
std::vector<Feed> feeds_from(const Graph& graph, const val& pairs);

}  // namespace gradscope::wasm
