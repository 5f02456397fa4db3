#pragma once

#include <map>
#include <unordered_map>

#include "core/runtime/buffer_pool.h"
#include "core/runtime/observer.h"
#include "core/runtime/profiler.h"
#include "core/runtime/session.h"

namespace gradscope {

class Float64Mode;

/// What all the runs of a session share.
struct SessionState {
  const Graph& graph;
  SessionOptions options;
  struct StoredVariable {
    Tensor handle;
    /// The id of the node that declared the variable. If that node is removed from the graph, the variable is
    /// discarded.
    uint32_t declaration = 0;
  };
  /// The session's variables, by `variable_key`.
  std::map<std::string, StoredVariable> variables;
  /// How far each stream of random numbers has got.
  std::unordered_map<std::string, RandomPosition> draws;
  uint64_t runs_started = 0;
  BufferPool pool;
  Observer* observer = nullptr;
  Profiler* profiler = nullptr;
  /// This is set only if the session computes all its floats in float64.
  std::shared_ptr<Float64Mode> float64_mode;

  /// Returns the handle of the variable that a node declares, and makes the variable on first use.
  const Tensor& variable(const Node& node);

  /// Returns the counter of how far a random node's stream has got.
  uint64_t& draws_of(const Node& node);
  /// Rewinds each random stream, so that the next run draws the same numbers as the last run that used the stream.
  void rewind_random_streams();

  /// Sets `observer` or `profiler` for as long as it lives.
  template <class Watcher>
  class Attached {
   public:
    Attached(Watcher*& place, std::type_identity_t<Watcher>& watcher) : place_(place) { place_ = &watcher; }
    Attached(const Attached&) = delete;
    Attached& operator=(const Attached&) = delete;
    ~Attached() { place_ = nullptr; }

   private:
    Watcher*& place_;
  };
};

}  // namespace gradscope
