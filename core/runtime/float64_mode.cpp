#include "core/runtime/float64_mode.h"

#include <bit>
#include <cmath>

#include "core/base/variable.h"
#include "core/kernels/promotion.h"
#include "core/runtime/session_state.h"
#include "core/runtime/step.h"

namespace gradscope {
namespace {

bool has_float64_kernel(const Node& node) {
  const OpDef& def = *node.def;
  const auto is_fixed = [](const ArgDef& argument) { return is_narrower_than_float64(argument.dtype); };
  const auto allows_float64 = [&](const AttrDef& attr) {
    const auto* dtype = node.find_attr(attr.name)->get_if<DType>();
    return !dtype || attr.dtypes.contains(widened(*dtype));
  };
  const bool is_float32_only = def.elementwise[DType::float32] && !def.elementwise[DType::float64] && !def.kernel;
  return !is_float32_only && std::ranges::none_of(def.inputs, is_fixed) &&
         std::ranges::none_of(def.outputs, is_fixed) && std::ranges::all_of(def.attrs, allows_float64);
}

/// Returns the dtype that the node uses in float64 mode where it declares `declared`.
DType working_dtype(const Node& node, DType declared) {
  if (!is_narrower_than_float64(declared) || node.def->effect == Effect::random) return declared;
  return has_float64_kernel(node) ? DType::float64 : DType::float32;
}

/// Rounds each number up or down at random to the precision of `dtype`. Equal numbers are rounded alike, and a number
/// that fits is kept, so ties and counters stay as they are.
Tensor rounded_at_random(const Tensor& tensor, DType dtype, uint64_t seed) {
  const auto unit = static_cast<uint64_t>(epsilon_of(dtype) / epsilon_of(DType::float64));
  Tensor rounded = tensor.clone();
  for (double& number : std::span(rounded.mutable_data<double>(), static_cast<size_t>(rounded.size()))) {
    const auto bits = std::bit_cast<uint64_t>(number);
    const uint64_t below = bits & ~(unit - 1);
    if (below == bits || !std::isfinite(number)) continue;
    number = std::bit_cast<double>(below + (unit * (splitmix64(bits + splitmix64(seed)) & 1U)));
  }
  return rounded;
}

Session copy_session(Session& session, bool in_float64_mode) {
  const SessionState& from = session.state();
  Session copy(from.graph, from.options);
  SessionState& to = copy.state();
  to.draws = from.draws;
  if (in_float64_mode) {
    to.float64_mode = std::make_shared<Float64Mode>();
    to.options.optimize = false;
  }
  for (const auto& [key, stored] : from.variables) {
    const Variable& variable = Variable::of(stored.handle);
    const Tensor handle = Variable::create(
        variable.name(), in_float64_mode ? widened(variable.dtype()) : variable.dtype(), variable.declared_shape());
    Variable::of(handle).reset(in_float64_mode ? widened(variable.value_if_any()) : variable.value_if_any());
    to.variables[key] = {.handle = handle, .declaration = stored.declaration};
  }
  return copy;
}

}  // namespace

Tensor widened(const Tensor& tensor) {
  if (!tensor || !is_narrower_than_float64(tensor.dtype())) return tensor;
  Tensor doubles(DType::float64, tensor.shape());
  const Tensor singles = kernels::promoted(tensor);
  std::copy_n(singles.data<float>(), singles.size(), doubles.mutable_data<double>());
  return doubles;
}

double epsilon_of(DType dtype) { return std::ldexp(1.0, -fraction_bits(dtype)); }

// In a binary float, the lowest exponent is 1 minus the highest exponent.
double smallest_normal(DType dtype) { return std::ldexp(1.0, 1 - std::ilogb(largest_of(dtype))); }

uint64_t splitmix64(uint64_t number) {
  number += 0x9E3779B97F4A7C15;
  number = (number ^ (number >> 30U)) * 0xBF58476D1CE4E5B9;
  number = (number ^ (number >> 27U)) * 0x94D049BB133111EB;
  return number ^ (number >> 31U);
}

const Float64Mode::Copy& Float64Mode::float64_copy(const Node& node) {
  const auto [entry, is_new] = copies_.try_emplace(node.id);
  Node& copy = entry->second.node;
  if (!is_new) return entry->second;
  copy.graph = node.graph;
  copy.id = node.id;
  copy.name = node.name;
  copy.op = node.op;
  copy.def = node.def;
  copy.inputs = node.inputs;
  copy.outputs = node.outputs;
  copy.attrs = node.attrs;
  copy.writes = node.writes;
  for (const Output input : node.inputs) entry->second.input_dtypes.push_back(working_dtype(node, input.dtype()));
  for (Spec& output : copy.outputs) output.dtype = working_dtype(node, output.dtype);
  for (const AttrDef& declared : node.def->attrs) {
    const Attr& attr = *node.find_attr(declared.name);
    if (const auto* dtype = attr.get_if<DType>()) copy.attrs.set(declared.name, working_dtype(node, *dtype));
    if (const auto* tensor = attr.get_if<Tensor>()) copy.attrs.set(declared.name, widened(*tensor));
  }
  return entry->second;
}

void Float64Mode::run(Step& step, SessionState& state, std::span<Tensor> inputs, std::span<Tensor> outputs) {
  const Node& node = *step.node;
  if (step.action || !node.unsupported.empty()) {
    run_step_as(node, step, state, inputs, outputs);
    return;
  }

  // A step costs about as much as this many elements, however small its tensors are.
  work += 200;
  const bool computes = node.def->production == Production::computed;
  for (const Tensor& input : inputs) work += computes ? static_cast<double>(input.size()) : 0;
  const Copy& copy = float64_copy(node);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const DType wanted = copy.input_dtypes[i];
    if (!is_narrower_than_float64(wanted) || inputs[i].dtype() != DType::float64) continue;
    inputs[i] = Value::literal(inputs[i]).as(wanted);
    epsilon = std::max(epsilon, epsilon_of(wanted));
  }
  // A random node finds its stream by its file and body, which a copy lacks.
  run_step_as(node.def->effect == Effect::random ? node : copy.node, step, state, inputs, outputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    Tensor& output = outputs[i];
    if (!output) continue;
    if (is_narrower_than_float64(output.dtype()) && !inputs.empty() && node.def->effect != Effect::random) {
      epsilon = std::max(epsilon, epsilon_of(output.dtype()));
    }
    output = widened(output);
    work += computes ? static_cast<double>(output.size()) : 0;
    if (rounding_seed != 0 && is_narrower_than_float64(node.outputs[i].dtype) && output.dtype() == DType::float64) {
      output = rounded_at_random(output, node.outputs[i].dtype, rounding_seed);
    }
  }
}

Session copy_of(Session& session) { return copy_session(session, false); }
Session float64_copy_of(Session& session) { return copy_session(session, true); }

}  // namespace gradscope
