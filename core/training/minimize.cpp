#include "core/training/minimize.h"

#include <algorithm>
#include <cmath>

#include "core/autodiff/blockers.h"
#include "core/autodiff/gradients.h"
#include "core/graph/model_info.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/gradient_tools.h"
#include "core/ops/source/source.h"
#include "core/training/variables.h"

namespace gradscope {
namespace {

/// Sorts the graph's variables into those that the loss has a gradient for, and those that are left out.
void choose_variables(const Graph& graph, Output loss, Training& training) {
  const auto is_float = [](Output each) { return kFloats.contains(gradient_spec(each).dtype); };
  Outputs floats = variables_of(graph);
  std::erase_if(floats, std::not_fn(is_float));
  const GradientFlow flow({loss}, floats);
  const Blockers blockers({loss});
  std::optional<Error> first_blocked;
  for (const Output each : variables_of(graph)) {
    if (is_float(each) && !is_trainable(*each.node)) {
      training.left_out.push_back({each, "Its file does not list it as trainable"});
    } else if (is_float(each) && flow.carries(each)) {
      training.variables.push_back(each);
    } else if (!is_float(each)) {
      training.left_out.push_back({each, cat("It holds ", gradient_spec(each).dtype, ", and only floats are trained")});
    } else {
      const Error why = blockers.explain(each);
      training.left_out.push_back({each, why.what(), blockers.blocker_of(each) != nullptr});
      if (!first_blocked && training.left_out.back().is_blocked) first_blocked = why;
    }
  }
  if (!training.variables.empty()) return;
  if (first_blocked) {
    throw Error(Code::invalid_argument, cat(first_blocked->what(), ". So there is nothing to train"),
                first_blocked->node());
  }
  if (std::ranges::any_of(floats, [&](Output each) { return flow.carries(each); })) {
    loss.node->refuse(Code::invalid_argument, "the file lists none of its variables as trainable, so there is ",
                      "nothing to train; name some in `variables`");
  }
  loss.node->refuse(Code::invalid_argument, "it has no gradient for any float variable, so there is nothing to ",
                    "train; compute it from a variable");
}

/// Returns zeros with a variable's shape. They are made without reading the variable, since all variables are
/// initialised in one run.
Output initial_zeros(const Scope& scope, Output like, DType dtype) {
  if (!gradient_spec(like).shape.is_known()) {
    const Node* initializer = initializer_of(like);
    if (initializer) {
      const Output zeros = ops::zeros_like(scope, initializer->inputs[1]);
      return zeros.dtype() == dtype ? zeros : ops::cast(scope, zeros, dtype);
    }
    like.node->refuse(Code::invalid_argument, "the optimizer needs its shape; declare it in full");
  }
  return scope.add_op("Fill", {gradient_spec(like).shape.dims(), Value(0).as(dtype)}).output();
}

/// Scales the gradients down so that their joint norm is at most `most`. The norm is taken in float64, since the
/// squares of large gradients may overflow.
Outputs clip_by_global_norm(const Scope& s, Outputs gradients, double most) {
  Outputs squares;
  for (const Output gradient : gradients)
    squares.push_back(s.add_op("Sum", {ops::square(s, ops::widened(s, gradient))}).output());
  const Output norm = ops::sqrt(s.with_op_name("norm"), s.add_op("AddN", {squares}).output());
  const Output scale = ops::real_div(s, most, ops::maximum(s, norm, most));
  for (Output& gradient : gradients) gradient = ops::mul(s, gradient, ops::cast_like(s, scale, gradient));
  return gradients;
}

/// Builds the updates of one call of `minimize`.
class Updates {
 public:
  Updates(const Scope& scope, const MinimizeOptions& options, const Outputs& gradients)
      : scope_(scope), options_(options) {
    Nodes producers;
    for (const Output gradient : gradients) producers.push_back(gradient.node);
    // gradscope runs reads before writes anyway. This gate makes an exported graph finish its gradients first too.
    gate_ = ops::no_op(scope.with_op_name("gradients_ready").with_control_dependencies(producers));
  }

  void add(Output target, Output gradient) {
    const std::string& name = target.node->name;
    const Scope own = scope_.sub_scope(name.starts_with('_') ? "variable" : name).with_device(target.node->device);
    if (options_.weight_decay > 0) add_decay(own, target, gradient.dtype());
    if (options_.optimizer == Optimizer::adam && kHalves.contains(gradient.dtype())) {
      add_adam_in_float32(own, target, gradient);
      return;
    }
    const bool is_resource = target.dtype() == DType::resource;
    const Settings& settings = settings_for(gradient.dtype());
    const auto slot = [&](std::string_view slot_name) {
      return variable(own, slot_name, initial_zeros(own, target, gradient.dtype()),
                      is_resource ? VariableKind::resource : VariableKind::ref);
    };
    const auto apply = [&](std::string_view op, Operands inputs, const Attrs& attrs) {
      updates_.push_back(
          &own.with_control_dependencies({gate_}).add_op(cat(is_resource ? "Resource" : "", op), inputs, attrs));
    };

    const Attrs nesterov{{"use_nesterov", options_.nesterov}};
    switch (options_.optimizer) {
      case Optimizer::sgd:
        apply("ApplyGradientDescent", {target, settings.rate, gradient}, {});
        break;
      case Optimizer::momentum:
        apply("ApplyMomentum", {target, slot("momentum"), settings.rate, gradient, settings.decays[0]}, nesterov);
        break;
      case Optimizer::adam:
        apply(
            "ApplyAdam",
            {target, slot("m"), slot("v"), settings.powers, settings.rate, settings.decays, settings.epsilon, gradient},
            nesterov);
        break;
    }
  }

  /// Returns all the nodes that a step must run. Adam's powers of beta advance after every update has used them.
  Nodes finish() && {
    const Scope after = scope_.with_control_dependencies(updates_);
    for (const Settings& settings : settings_) {
      for (size_t i = 0; i < settings.powers.size(); ++i) {
        const Scope beside = after.at_path(settings.powers[i].node->name);
        const Output next = ops::mul(beside.with_no_control_dependencies(), settings.powers[i], settings.decays[i]);
        updates_.push_back(&beside.with_op_name("update").add_op("Assign", {settings.powers[i], next}));
      }
    }
    return std::move(updates_);
  }

 private:
  /// The scalars that all variables of one dtype share.
  struct Settings {
    Output rate;
    Outputs decays;
    Outputs powers;
    Output epsilon;
  };

  /// Adds the weight decay. It subtracts a share of the value from before the step, so it may run before or after the
  /// optimiser's update.
  void add_decay(const Scope& own, Output target, DType dtype) {
    const bool is_resource = target.dtype() == DType::resource;
    const Output weights = is_resource ? own.add_op("ReadVariableOp", {target}, {{"dtype", dtype}}).output() : target;
    const Output share = ops::mul(own, settings_for(promoted(dtype)).rate, options_.weight_decay);
    const Output lost = ops::mul(own.with_op_name("decay"), weights, ops::cast_like(own, share, weights));
    updates_.push_back(&own.with_control_dependencies({gate_}).add_op(is_resource ? "AssignSubVariableOp" : "AssignSub",
                                                                      {target, lost}));
  }

  /// Adds Adam's update for a half-precision variable, whose dtype cannot hold the epsilon, the decays or the squares.
  /// The update is applied to a float32 variable of zeros, and the result is then added to the target.
  void add_adam_in_float32(const Scope& own, Output target, Output gradient) {
    const Settings& settings = settings_for(DType::float32);
    Outputs slots;
    slots.reserve(3);
    for (const std::string_view name : {"step", "m", "v"}) {
      slots.push_back(variable(own, name, initial_zeros(own, target, DType::float32), VariableKind::ref));
    }
    const Scope s = own.with_control_dependencies({gate_});
    const Output wide = ops::cast(s, gradient, DType::float32);
    slots[0] = s.add_op("Assign", {slots[0], ops::zeros_like(s, wide)}).output();
    const Node& step =
        s.add_op("ApplyAdam", {slots, settings.powers, settings.rate, settings.decays, settings.epsilon, wide},
                 {{"use_nesterov", options_.nesterov}});
    updates_.push_back(&s.add_op(target.dtype() == DType::resource ? "AssignAddVariableOp" : "AssignAdd",
                                 {target, ops::cast(s, step.output(), gradient.dtype())}));
  }

  const Settings& settings_for(DType dtype) {
    for (const Settings& settings : settings_) {
      if (settings.rate.dtype() == dtype) return settings;
    }
    const auto constant = [&](std::string_view name, const Value& value) {
      return scope_.with_op_name(name).constant(value, dtype);
    };
    const Input rate = options_.learning_rate.value_or(options_.optimizer == Optimizer::adam ? 0.001 : 0.01);
    Settings settings{.rate = rate.value() ? constant("learning_rate", *rate.value()) : scope_.to_output(rate, dtype)};
    if (settings.rate.dtype() != dtype) settings.rate = ops::cast(scope_, settings.rate, dtype);
    if (options_.optimizer == Optimizer::momentum) settings.decays = {constant("momentum", options_.momentum)};
    if (options_.optimizer == Optimizer::adam) {
      settings.decays = {constant("beta1", options_.beta1), constant("beta2", options_.beta2)};
      settings.epsilon = constant("epsilon", options_.epsilon);
      settings.powers = {variable(scope_, "beta1_power", settings.decays[0]),
                         variable(scope_, "beta2_power", settings.decays[1])};
    }
    return settings_.emplace_back(std::move(settings));
  }

  Scope scope_;
  const MinimizeOptions& options_;
  const Node* gate_;
  std::vector<Settings> settings_;
  Nodes updates_;
};

}  // namespace

Training minimize(const Scope& scope, Output loss, const MinimizeOptions& options) {
  Graph& graph = scope.graph();
  graph.check_owns(loss);
  for (const double decay : {options.beta1, options.beta2}) {
    require(decay >= 0 && decay < 1, "beta1 and beta2 must be in [0, 1), not ", decay);
  }
  require(options.clip_norm.value_or(1) > 0 && std::isfinite(options.clip_norm.value_or(1)),
          "the norm to clip to must be positive and finite");
  require(options.weight_decay >= 0, "the weight decay must be 0 or more, not ", options.weight_decay);
  Training training{.variables = options.variables.value_or(Outputs())};
  if (!options.variables) choose_variables(graph, loss, training);
  const Outputs& variables = training.variables;
  std::unordered_set<Output> seen;
  for (const Output each : variables) {
    graph.check_owns(each);
    if (!declares_variable(*each.node) || !seen.insert(each).second) {
      each.node->refuse(Code::invalid_argument, "only variables can be trained, and each must be listed once");
    }
  }

  Graph::Transaction transaction(graph);
  const auto [parts, last] = scope.composite_op_scopes("train");
  const Outputs gradients = add_gradients(graph, {loss}, variables, {.scope = join_path(parts.path(), "gradients")});
  const Outputs applied =
      options.clip_norm ? clip_by_global_norm(parts.sub_scope("clip"), gradients, *options.clip_norm) : gradients;
  Updates updates(parts, options, applied);
  for (size_t i = 0; i < variables.size(); ++i) updates.add(variables[i], applied[i]);
  training.step = ops::no_op(last.with_control_dependencies(std::move(updates).finish()));
  training.gradients = gradients;
  for (const LeftOut& each : training.left_out) {
    if (each.is_blocked)
      graph.warn(*each.variable.node, cat("It is not trained by '", parts.path(), "'. ", each.reason));
  }
  transaction.commit();
  return training;
}

}  // namespace gradscope
