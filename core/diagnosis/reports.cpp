#include "core/diagnosis/reports.h"

#include <cmath>
#include <map>
#include <utility>

#include "core/diagnosis/op_roles.h"
#include "core/graph/model_info.h"
#include "core/graph/op_def.h"

namespace gradscope {
namespace {

TensorReport report_on(const Measurements& measured, Output tensor) {
  TensorReport report{.tensor = tensor.shown(), .shape = gradient_spec(tensor).shape};
  const Measured* value = measured.value(tensor);
  const Measured* gradient = measured.gradient(tensor);
  if (gradient) report.gradient = gradient->all;
  if (!value) return report;
  report.shape = value->shape;
  report.value = value->all;
  if (const Activation* activation = activation_of(*tensor.node)) {
    (activation->has_tails ? report.saturated_share : report.dead_share) =
        activation->has_tails ? value->flat_share() : value->dead_share();
  }
  // The gradient's trips ran in reverse.
  const bool has_gradients = gradient && gradient->trips.size() == value->trips.size();
  for (size_t i = 0; i < value->trips.size(); ++i) {
    report.trips.push_back({.trip = value->trips[i].first, .value = value->trips[i].second});
    if (has_gradients) report.trips.back().gradient = gradient->trips[value->trips.size() - 1 - i].second;
  }
  return report;
}

void add_layer_reports(const DiagnosisInputs& context, Diagnosis& diagnosis) {
  const std::vector<Layer>& layers = context.paths.loss().node->graph->model().layers;
  std::vector<LayerReport> reports(layers.size());
  const auto report_of = [&](const Node& node) {
    const Layer* layer = layer_of(node);
    return layer ? &reports[static_cast<size_t>(layer - layers.data())] : nullptr;
  };
  std::map<Output, const TensorReport*> by_tensor;
  for (const TensorReport& tensor : diagnosis.tensors) {
    by_tensor[tensor.tensor] = &tensor;
    LayerReport* report = report_of(*tensor.tensor.node);
    if (!report || !context.paths.contains(tensor.tensor) || context.paths.source_weight(tensor.tensor)) continue;
    // A loss may start from a layer's logits, and then its result has no gradient.
    if (tensor.gradient || !report->result.tensor) {
      report->result.tensor = tensor.tensor;
      report->result.shape = tensor.shape;
      report->result.value = tensor.value;
      report->result.gradient = tensor.gradient;
    }
    if (tensor.dead_share || tensor.saturated_share) {
      report->result.dead_share = tensor.dead_share;
      report->result.saturated_share = tensor.saturated_share;
    }
  }
  for (const WeightReport& weight : diagnosis.weights) {
    LayerReport* report = report_of(*weight.tensor.tensor.node);
    if (!report || !declares_variable(*weight.tensor.tensor.node)) continue;
    const Statistics gradient = weight.tensor.gradient.value_or(Statistics());
    report->weight_gradient_norm =
        std::hypot(report->weight_gradient_norm.value_or(0), gradient.is_finite() ? gradient.norm : std::nan(""));
  }
  for (size_t i = 0; i < layers.size(); ++i) {
    LayerReport& report = reports[i];
    report.name = layers[i].name;
    if (const auto found = by_tensor.find(layers[i].result); found != by_tensor.end()) {
      const TensorReport inner = std::exchange(report.result, *found->second);
      report.result.dead_share = inner.dead_share;
      report.result.saturated_share = inner.saturated_share;
    }
    if (report.result.tensor) diagnosis.layers.push_back(std::move(report));
  }
}

}  // namespace

void add_reports(const DiagnosisInputs& context, Diagnosis& diagnosis) {
  for (const Output tensor : context.paths.order()) {
    if (!context.measured.value(tensor)) continue;
    TensorReport& report = diagnosis.tensors.emplace_back(report_on(context.measured, tensor));
    for (const Output user : context.paths.users(tensor)) {
      if (const Statistics* given = context.measured.contribution({tensor, user}))
        report.contributions.emplace_back(&user.node->shown(), *given);
    }
  }
  for (const Output x : context.paths.xs()) {
    WeightReport& report =
        diagnosis.weights.emplace_back(WeightReport{display_name(x), report_on(context.measured, x)});
    const TensorReport& tensor = report.tensor;
    if (tensor.gradient && tensor.value.norm > 0)
      report.ratio = tensor.gradient->is_finite() ? tensor.gradient->norm / tensor.value.norm : std::nan("");
  }
  add_layer_reports(context, diagnosis);
}

}  // namespace gradscope
