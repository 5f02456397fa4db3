#pragma once

#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/base/value.h"
#include "core/graph/graph.h"

namespace gradscope {

class Observer;
struct SessionState;

struct SessionOptions {
  /// If this is false, plans run without the optimising passes.
  bool optimize = true;
  /// The most trips that any one loop may make in one run, however often it is entered.
  int64_t max_iterations = 1'000'000;
};

/// A value to use for a tensor in one run, instead of computing the tensor.
struct Feed {
  Output output;
  Value value;
};

/// Returns the dtype of the values that can be fed to a tensor. For a variable's handle, that is the variable's dtype.
DType feed_dtype(Output output);

/// A run that is planned already, and can be repeated with new feed values. It keeps its session's variables alive.
class PreparedRun {
 public:
  PreparedRun(PreparedRun&& other) noexcept;
  PreparedRun& operator=(PreparedRun&& other) noexcept;
  ~PreparedRun();

  const Outputs& feeds() const;
  /// Whether the tensor for this feed, unless it is a scalar, may have a Stream for its storage.
  bool streams(size_t feed) const;

  /// Takes one tensor per feed, and replaces `results` with one per fetch. Results and variables may share their
  /// elements with feeds, constants and each other, so never write to a tensor that `is_shared()`. While the caller
  /// holds a fetched variable's value, the next write to that variable has to copy it.
  void run(std::span<const Tensor> values, std::vector<Tensor>& results);

 private:
  friend class Session;
  struct Parts;

  explicit PreparedRun(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

inline constexpr size_t kMaxTracedTrips = 1000;

/// What became of one node in a trace.
struct TraceEntry {
  const Node* node;
  /// The node's results. A variable, or its handle, gives its value. A result without elements, such as a list, is a
  /// null Tensor.
  std::vector<Tensor> outputs;
  std::optional<Error> error;
  /// For a loop, how many trips it made.
  std::optional<int64_t> trips;
  /// Which trip each loop around the node was in, counted from 0, the outermost loop first.
  Dims trip;
};

/// How far a stream of random numbers has got, and where it stood when the last run that drew from it began.
struct RandomPosition {
  uint64_t now = 0;
  uint64_t before_last_run = 0;
  uint64_t last_run = 0;
};

/// A saved copy of all that runs can change in a session: its variables, and how far each stream of random numbers has
/// got. It shares the variables' elements until they are next written.
class SessionSnapshot {
 private:
  friend class Session;

  std::weak_ptr<SessionState> source_;
  std::unordered_map<const Storage*, std::pair<Tensor, Tensor>> handles_and_values_;
  std::unordered_map<std::string, RandomPosition> draws_;
};

/// Runs parts of a graph, and holds the values of its variables between runs. A run names the tensors to compute
/// (fetches), the values to use for other tensors (feeds), and the nodes to run for their effects (targets). The plans
/// of recent runs are kept, so repeating a run is cheap.
///
/// The graph must outlive the session. Nodes that are added after the session was made can be run too.
class Session {
 public:
  explicit Session(const Graph& graph, SessionOptions options = {});
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  const Graph& graph() const;

  /// Runs what the fetches and targets need. Fetching a variable or its handle gives its value.
  std::vector<Tensor> run(const Outputs& fetches, const std::vector<Feed>& feeds = {}, const Nodes& targets = {});
  /// Plans a run once, so that it can be repeated with new values for the same feeds.
  PreparedRun prepare(const Outputs& fetches, const Outputs& feeds, const Nodes& targets = {});
  /// Releases results, so that the next run can reuse their buffers.
  void recycle(std::vector<Tensor>& results);

  /// Runs the targets, and every other node that needs no write to a variable, and lists the results in run order.
  /// A node that fails is listed with its error; the nodes that need it are left out. A node in a loop is listed
  /// once per trip, up to `kMaxTracedTrips` times.
  std::vector<TraceEntry> trace(const std::vector<Feed>& feeds, const Nodes& targets = {});
  /// Like the other `trace`, but gives each entry to `take` as soon as it is known, so that no tensor need be kept.
  void trace(const std::vector<Feed>& feeds, const Nodes& targets, const std::function<void(TraceEntry)>& take);
  /// Like `run`, but uses the plain plan and shows each node to an observer.
  std::vector<Tensor> run_observed(Observer& observer, const Outputs& fetches, const std::vector<Feed>& feeds,
                                   const Nodes& targets = {});

  /// Returns each initialised variable with its value. Later writes do not change the returned tensors.
  std::vector<std::pair<Output, Tensor>> variables() const;
  /// Sets the values of variables. If one value is refused, no variable changes.
  void set_variables(const std::vector<Feed>& values);

  SessionSnapshot snapshot() const;
  /// Undoes what has happened to the variables and random streams since a snapshot of this session was taken.
  void roll_back(const SessionSnapshot& snapshot);

  /// Takes a snapshot when it is made, and rolls the session back to that snapshot when it goes out of scope.
  class SnapshotGuard {
   public:
    explicit SnapshotGuard(Session& session) : session_(session), snapshot_(session.snapshot()) {}
    SnapshotGuard(const SnapshotGuard&) = delete;
    SnapshotGuard& operator=(const SnapshotGuard&) = delete;
    ~SnapshotGuard() { session_.restore(std::move(snapshot_)); }

   private:
    Session& session_;
    SessionSnapshot snapshot_;
  };

  /// Exposes the session's state to the parts of the library that watch a run.
  SessionState& state() { return *state_; }

 private:
  void restore(SessionSnapshot snapshot) noexcept;

  std::shared_ptr<SessionState> state_;
  /// The recent runs, with the most recently used last.
  std::vector<PreparedRun> recent_;
  uint64_t rollbacks_seen_ = 0;
};

}  // namespace gradscope
