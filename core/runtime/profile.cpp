#include "core/runtime/profile.h"

#include "core/runtime/session_state.h"

namespace gradscope {

std::vector<ProfileEntry> profile(Session& session, const Outputs& fetches, const std::vector<Feed>& feeds,
                                  const Nodes& targets, double seconds) {
  const Session::SnapshotGuard guard(session);
  // The first run is not timed. It makes the plan, and copies the written variables, whose values the snapshot shares.
  session.run(fetches, feeds, targets);
  Profiler profiler;
  const SessionState::Attached attached(session.state().profiler, profiler);
  const double start = Profiler::now();
  double runs = 0;
  do {
    session.run(fetches, feeds, targets);
    ++runs;
  } while (Profiler::now() - start < seconds);
  return profiler.per_run(runs);
}

}  // namespace gradscope
