#pragma once

#include "core/diagnosis/slope.h"
#include "core/runtime/observer.h"
#include "core/runtime/session.h"

namespace gradscope {

/// The weighted sum of some ys as a function of some xs, with all else held as fed. It runs in copies of a session, and
/// every evaluation starts from the same variables and draws the same random numbers.
class Objective {
 public:
  /// One x. Its tensors are all float64.
  struct Operand {
    Output x;
    Tensor point;
    /// The gradient that a run gives.
    Tensor gradient;
    /// The gradient to judge: that of a run in float64 if only rounding sets the two apart, and otherwise `gradient`.
    Tensor judged;
    /// The size of an element that is 0, for choosing its step.
    double typical = 1;
    /// Whether it can be fed without cutting the path from another x.
    bool is_source = false;
  };
  /// An element of an operand, and how far a step of 1 moves it.
  struct Move {
    uint32_t operand;
    uint32_t position;
    double distance;
  };

  Objective(Graph& graph, Session& session, Outputs ys, const Outputs& xs, const std::vector<Feed>& feeds);

  const std::vector<Operand>& operands() const { return operands_; }
  const Outputs& ys() const { return ys_; }
  const std::vector<Feed>& feeds() const { return feeds_; }
  bool has_finite_ys() const { return has_finite_ys_; }
  /// The relative precision of an evaluation, which is that of float64 unless an op has no kernel for it.
  double epsilon() const { return epsilon_; }
  /// How many elements an evaluation reads and writes.
  double work() const { return work_; }

  /// Moves one element by its own size.
  Move move_of(size_t operand, int64_t position) const;
  /// The slope along the moves, which are in the order of their operands.
  Slope slope_along(std::span<const Move> moves, SlopeRequest request);

  /// Shows a run of the ys, in the declared dtypes, to an observer.
  void observe(Observer& observer);
  /// Does the same for the gradient of one x.
  void observe_gradient(Output x, Observer& observer);

 private:
  std::vector<Tensor> evaluate(Session& session, const Outputs& fetches);
  Outputs add_weighted_gradients(const Outputs& xs);
  void find_gradients(const Outputs& xs);
  void prepare_to_vary(const std::vector<uint32_t>& operands);
  FiniteDifference rise_from_base(const std::vector<Tensor>& results) const;

  Graph& graph_;
  Session declared_;
  Session float64_;
  Outputs ys_;
  std::vector<Feed> feeds_;
  Outputs fed_;
  std::vector<Tensor> values_;
  std::vector<Operand> operands_;
  std::vector<Tensor> weights_;
  /// The ys at the point itself, in float64.
  std::vector<Tensor> base_;
  bool has_finite_ys_ = true;
  double epsilon_ = 0;
  double work_ = 0;

  /// The run that feeds the operands which were varied last, its values, and the place of each operand among those.
  std::optional<PreparedRun> run_;
  std::vector<uint32_t> varied_;
  std::vector<Tensor> run_values_;
  std::vector<size_t> places_;
};

}  // namespace gradscope
