#pragma once

#include <map>
#include <unordered_map>

#include "core/runtime/buffer_pool.h"
#include "core/runtime/observer.h"
#include "core/runtime/session.h"
#include "core/runtime/stopwatch.h"

namespace gradscope {

/// The key of a variable node in its session. Nodes with one `shared_name` and `container` are one variable.
std::string variable_key(const Node& node);

/// What all the runs of a session share.
struct SessionState {
  const Graph& graph;
  SessionOptions options;
  /// Handles, by `variable_key`.
  std::map<std::string, Tensor> variables;
  /// How far each random node, by id, has got in its stream.
  std::unordered_map<uint32_t, uint64_t> draws;
  uint64_t runs_started = 0;
  BufferPool pool;
  Observer* observer = nullptr;
  Stopwatch* stopwatch = nullptr;

  /// The handle of a variable node's variable, made on first use.
  const Tensor& variable(const Node& node);

  /// Sets `observer` or `stopwatch` for as long as it lives.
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
