#pragma once

#include "core/diagnosis/slope.h"
#include "core/runtime/observer.h"
#include "core/runtime/session.h"

namespace gradscope {

/// The function that a gradient check differentiates: the weighted sum of some ys as a function of some xs, with the
/// other feeds held fixed. It runs in copies of a session, and every evaluation starts from the same variables and
/// draws the same random numbers.
class Objective {
 public:
  /// One x with its value and its gradient, which are all held in float64.
  struct Operand {
    Output x;
    Tensor point;
    /// This is the gradient from a run in the declared dtypes.
    Tensor gradient;
    /// This gradient is the one that is compared. It comes from a run in float64 mode if that differs from `gradient`
    /// only by rounding, and otherwise it is `gradient`.
    Tensor judged;
    /// This is the mean size of the nonzero elements. It sets the step for an element that is 0.
    double typical = 1;
    /// Whether the x can be fed without cutting the path from another x.
    bool is_source = false;
  };
  /// An element of an operand, and how far a step of 1 moves it.
  struct Perturbation {
    uint32_t operand;
    uint32_t position;
    double distance;
  };

  Objective(Graph& graph, Session& session, Outputs ys, const Outputs& xs, const std::vector<Feed>& feeds);

  const std::vector<Operand>& operands() const { return operands_; }
  const Outputs& ys() const { return ys_; }
  const std::vector<Feed>& feeds() const { return feeds_; }
  bool has_finite_ys() const { return has_finite_ys_; }
  /// Returns the relative precision of an evaluation, which is that of float64 unless an op has no kernel for float64.
  double epsilon() const { return epsilon_; }
  /// Returns how many elements an evaluation reads and writes.
  double work() const { return work_; }

  /// Returns a perturbation that moves one element by its own size.
  Perturbation perturbation_of(size_t operand, int64_t position) const;
  /// Measures the slope along the given perturbations together. They must be in the order of their operands.
  Slope slope_along(std::span<const Perturbation> perturbations, SlopeRequest request);

  /// Runs the ys in the declared dtypes, and shows the run to an observer.
  void observe(Observer& observer);
  /// Runs the gradient of one x in the declared dtypes, and shows the run to an observer.
  void observe_gradient(Output x, Observer& observer);

 private:
  std::vector<Tensor> evaluate(Session& session, const Outputs& fetches);
  Outputs add_weighted_gradients(const Outputs& xs);
  void find_gradients(const Outputs& xs);
  void prepare_to_vary(const std::vector<uint32_t>& operands);
  FiniteDifference difference_from_base(const std::vector<Tensor>& results) const;

  Graph& graph_;
  Session declared_;
  Session float64_;
  Outputs ys_;
  std::vector<Feed> feeds_;
  Outputs fed_;
  std::vector<Tensor> values_;
  std::vector<Operand> operands_;
  std::vector<Tensor> weights_;
  /// These are the values of the ys at the unperturbed point, in float64.
  std::vector<Tensor> base_;
  bool has_finite_ys_ = true;
  double epsilon_ = 0;
  double work_ = 0;

  /// This run feeds the operands in `varied_`. Its feeds are `run_values_`, and `places_` gives each operand's position
  /// among them.
  std::optional<PreparedRun> run_;
  std::vector<uint32_t> varied_;
  std::vector<Tensor> run_values_;
  std::vector<size_t> places_;
};

}  // namespace gradscope
