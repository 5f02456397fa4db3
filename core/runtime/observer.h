#pragma once

#include <span>

#include "core/graph/node.h"

namespace gradscope {

/// Watches a run, node by node. An observed run uses the plain plan, so that no node is optimised away.
class Observer {
 public:
  virtual ~Observer() = default;

  /// Is called before a node runs, so the variables among its inputs are not yet written.
  virtual void will_run(const Node& /*node*/, std::span<const Tensor> /*inputs*/) {}
  /// Is called after a node has run.
  virtual void ran(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) = 0;
  /// Is called when a loop has finished, just before `ran`.
  virtual void looped(const Node& /*loop*/, int64_t /*trips*/) {}
  /// Whether the run goes on after this failure.
  virtual bool tolerates(const Node& /*node*/, const Error& /*error*/) { return false; }
  /// Whether to leave a node out of the run. It must be true for a node that depends on one that failed.
  virtual bool skips(const Node& /*node*/) { return false; }

  /// Returns the trip that each loop around the running node is in, counted from 0, the outermost loop first.
  const Dims& trip() const { return trip_; }

  /// Counts the trips of one run of a loop, and keeps the observer's `trip()` up to date if there is an observer.
  class TripCounter {
   public:
    explicit TripCounter(Observer* observer) : observer_(observer) {
      if (observer_) observer_->trip_.push_back(0);
    }
    TripCounter(const TripCounter&) = delete;
    TripCounter& operator=(const TripCounter&) = delete;
    ~TripCounter() {
      if (observer_) observer_->trip_.pop_back();
    }

    int64_t count() const { return count_; }
    void count_one() {
      ++count_;
      if (observer_) observer_->trip_.back() = count_;
    }

   private:
    Observer* observer_;
    int64_t count_ = 0;
  };

 private:
  Dims trip_;
};

}  // namespace gradscope
