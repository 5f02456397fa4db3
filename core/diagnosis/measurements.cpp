#include "core/diagnosis/measurements.h"

#include <algorithm>

#include "core/base/variable.h"
#include "core/diagnosis/op_roles.h"
#include "core/graph/bodies.h"
#include "core/graph/op_def.h"
#include "core/kernels/promotion.h"
#include "core/kernels/statistics.h"
#include "core/runtime/session.h"

namespace gradscope {
namespace {

void note_activity(Measured& measured, const Activation& activation, Output tensor, const Tensor& value) {
  if (value.size() == 0) return;
  const int64_t axis = value.rank() < 2 ? -1 : unit_axis(tensor);
  const int64_t units = value.rank() == 0 ? 1 : value.dim(axis);
  measured.active_units.resize(static_cast<size_t>(units));
  const int64_t inner = axis < 0 ? 1 : value.shape().slice(axis + 1).size();
  measured.active_elements += static_cast<double>(kernels::mark_units_between(
      kernels::promoted(value), activation.low, activation.high, inner, measured.active_units));
}

/// Returns the tensor whose elements `tensor` passes on unchanged and in order, or none if there is no such tensor.
Output same_elements(Output tensor) {
  const Node& node = *tensor.node;
  if (const Output source = across_boundary(tensor)) return source;
  const bool is_view = node.def->production == Production::view || node.op == "ReadVariableOp";
  return is_view && tensor.index < std::ssize(node.inputs) ? node.inputs[static_cast<size_t>(tensor.index)] : Output();
}

}  // namespace

double Measured::dead_share() const {
  return active_units.empty()
             ? 0
             : static_cast<double>(std::ranges::count(active_units, 0)) / static_cast<double>(active_units.size());
}

Measurements::Measurements(const GradientPaths& paths, const GradientCall& call) {
  for (const Output tensor : paths.order()) {
    if (holds_floats(tensor)) observed_[tensor].is_forward = true;
  }
  gradients_.insert(call.gradients.begin(), call.gradients.end());
  for (size_t i = 0; i < call.results.size(); ++i) gradients_[paths.xs()[i]] = call.results[i];
  for (const auto& [tensor, gradient] : gradients_) observed_.try_emplace(gradient);
  for (const GradientContribution& each : call.contributions) {
    contributions_[each.node].push_back(each);
    if (each.gradient) observed_.try_emplace(each.gradient);
  }
}

void Measurements::add(ObservedTensor& observed, Output tensor, const Tensor& value,
                       const Statistics& statistics) const {
  Measured& measured = observed.measured;
  measured.all = merged(measured.all, statistics);
  measured.shape = value.shape();
  if (const Activation* activation = observed.is_forward ? activation_of(*tensor.node) : nullptr) {
    note_activity(measured, *activation, tensor, value);
  }
  if (trip().empty()) return;
  if (trip().back() == std::ssize(measured.norms) &&
      std::ranges::all_of(std::span(trip()).first(trip().size() - 1), std::logical_not())) {
    measured.norms.push_back(statistics.norm);
  }
  if (measured.trips.size() == kMaxTracedTrips && observed.is_forward) return;
  if (measured.trips.size() == kMaxTracedTrips) measured.trips.pop_front();
  measured.trips.emplace_back(trip(), statistics);
}

void Measurements::note(Output tensor, const Tensor& value) {
  const auto found = observed_.find(tensor);
  if (found == observed_.end() || !value) return;
  const Tensor& numbers = value.dtype() == DType::resource ? Variable::of(value).value_if_any() : value;
  if (!numbers || !kFloats.contains(numbers.dtype())) return;
  // A tensor that only passes elements on is not measured again, unless a write may have come in between.
  const Output source = tensor.node->def && !tensor.node->follows_write ? same_elements(tensor) : Output();
  const Measured* known = source ? this->value(source) : nullptr;
  const bool is_same = known && known->trips.empty() && known->all.count == static_cast<double>(numbers.size());
  add(found->second, tensor, numbers, is_same ? known->all : statistics_of(numbers));
}

void Measurements::ran(const Node& node, std::span<const Tensor> /*inputs*/, std::span<const Tensor> outputs) {
  ran_.insert(&node);
  for (size_t i = 0; i < std::min(outputs.size(), node.outputs.size()); ++i)
    note({&node, static_cast<int>(i)}, outputs[i]);
}

const Measured* Measurements::value(Output tensor) const {
  const auto found = observed_.find(tensor);
  return found == observed_.end() || found->second.measured.all.count == 0 ? nullptr : &found->second.measured;
}

const Measured* Measurements::gradient(Output tensor) const {
  const auto found = gradients_.find(tensor);
  return found == gradients_.end() ? nullptr : value(found->second);
}

const Statistics* Measurements::contribution(const Edge& edge) const {
  static constexpr Statistics kNothing{.count = 1, .zero_share = 1};
  const auto found = contributions_.find(edge.to.node);
  if (found == contributions_.end()) return nullptr;
  const Statistics* largest = nullptr;
  for (const GradientContribution& each : found->second) {
    if (each.input != edge.from) continue;
    const Measured* measured = each.gradient ? value(each.gradient) : nullptr;
    if (each.gradient && !measured) return nullptr;
    const Statistics* statistics = measured ? &measured->all : &kNothing;
    if (!largest || statistics->norm > largest->norm) largest = statistics;
  }
  return largest;
}

}  // namespace gradscope
