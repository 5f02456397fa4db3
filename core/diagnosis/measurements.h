#pragma once

#include <deque>
#include <map>

#include "core/autodiff/gradients.h"
#include "core/diagnosis/gradient_paths.h"
#include "core/diagnosis/statistics.h"
#include "core/runtime/observer.h"

namespace gradscope {

/// What a run showed of one tensor.
struct Measured {
  /// These statistics cover every time that the tensor was computed, which is once unless it lies in a loop.
  Statistics all;
  /// This is the shape that the tensor had when it was last computed.
  Shape shape;
  /// In a loop, each value's statistics are kept with its trip. A forward tensor keeps the first 1,000. The backward
  /// loop runs in reverse, so a gradient keeps the last 1,000, which belong to the same trips.
  std::deque<std::pair<Dims, Statistics>> trips;
  /// In a loop, this holds the tensor's norm in every trip of the loop's first run.
  std::vector<double> norms;

  /// For an activation, this tells whether each unit ever let a gradient through.
  std::vector<uint8_t> active_units;
  /// For an activation, this counts the elements that let a gradient through.
  double active_elements = 0;

  double dead_share() const;
  double flat_share() const { return 1 - (active_elements / all.count); }
};

/// Watches a run of a loss and its gradients, and keeps the statistics of each forward tensor and each gradient.
class Measurements final : public Observer {
 public:
  Measurements(const GradientPaths& paths, const GradientCall& call);

  void note(Output tensor, const Tensor& value);
  void ran(const Node& node, std::span<const Tensor> inputs, std::span<const Tensor> outputs) override;

  bool has_run(const Node& node) const { return ran_.contains(&node); }
  /// `value` and `gradient` return null for a tensor that holds no floats, or was not computed.
  const Measured* value(Output tensor) const;
  const Measured* gradient(Output tensor) const;
  bool is_all_zero(Output tensor) const { return value(tensor) && value(tensor)->all.is_all_zero(); }
  /// Returns the statistics of what the rule of the edge's node gave to its input, which are all zeros if it gave
  /// nothing. Returns null if the edge has no rule, or the contribution was not computed.
  const Statistics* contribution(const Edge& edge) const;

 private:
  struct ObservedTensor {
    Measured measured;
    bool is_forward = false;
  };

  void add(ObservedTensor& observed, Output tensor, const Tensor& value, const Statistics& statistics) const;

  std::unordered_map<Output, ObservedTensor> observed_;
  std::unordered_map<Output, Output> gradients_;
  /// Each node has one contribution per input, so a tensor that it takes twice has two.
  std::unordered_map<const Node*, std::vector<GradientContribution>> contributions_;
  std::unordered_set<const Node*> ran_;
};

}  // namespace gradscope
