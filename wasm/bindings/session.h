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
  /// The staged runs are indexed by id. JavaScript chooses the ids, and bounds their number.
  std::vector<std::unique_ptr<StagedRun>> runs;
  /// The results of the last run. They are released before the next, since writing to a variable that a result shares
  /// would copy it.
  std::vector<Tensor> results;
  /// JavaScript reads this table after a run. It holds each feed's address, or 0 if the feed must be staged again, and
  /// then each result's dtype, address, rank and sizes.
  std::vector<double> table;
};

inline HeldSession& held_session(Handle handle) { return *static_cast<HeldSession*>(held(handle).get()); }

/// Reads feeds from pairs of a reference and a value.
std::vector<Feed> feeds_from(const Graph& graph, const val& pairs);

}  // namespace gradscope::wasm
