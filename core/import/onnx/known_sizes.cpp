// This file infers the shapes of new nodes. The elements of small tensors are inferred in known_elements.cpp.
#include "core/import/onnx/known_sizes.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/graph/shape_context.h"

namespace gradscope::onnx {
namespace {

/// Returns the index of the input that gives the shape of the node's result, if there is such an input.
std::optional<size_t> sizes_operand(const Node& node) {
  if (node.op == "Reshape" || node.op == "BroadcastTo" || node.op == "Range") return 1;
  if (node.op == "Fill" || node.op.starts_with("Random") || node.op.find("BackpropInput") != std::string::npos)
    return 0;
  return node.op == "ScatterNd" ? std::optional<size_t>(2) : std::nullopt;
}

/// `sizes_by_probing` substitutes these numbers for dynamic sizes. They are unlikely to occur as real sizes.
constexpr std::array<int64_t, 6> kProbes{10007, 14731, 19501, 23689, 31337, 40009};

/// Returns whether a slice has a bound too large for probing. `x[:16000]` leaves a probe of 10007 unchanged, although
/// it would cut a longer axis. A bound of ±INT32_MAX or beyond means no bound at all.
bool could_cut_beyond_probes(const Tensor* bounds) {
  return bounds && std::ranges::any_of(bounds->integers(), [](int64_t bound) {
           return (bound >= kProbes[0] - 1 && bound < INT32_MAX) || (bound <= -kProbes[0] && bound > -INT32_MAX);
         });
}

/// Returns the outputs that the node's shape rule gives for these inputs, or nothing if the rule throws.
std::optional<std::vector<Spec>> apply_rule(const Node& node, const std::vector<Spec>& inputs,
                                            const std::vector<const Tensor*>& values, bool* read_values = nullptr) {
  std::vector<Spec> outputs = node.outputs;
  ShapeContext context(node, inputs, values, outputs);
  try {
    node.def->shape_rule(context);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (read_values) *read_values = context.read_values();
  return outputs;
}

}  // namespace

KnownSizes::Facts& KnownSizes::facts(Output tensor) {
  std::vector<Facts>& all = facts_[tensor.node->id];
  all.resize(tensor.node->outputs.size());
  return all[static_cast<size_t>(tensor.index)];
}

SymbolicSize KnownSizes::new_unknown(bool is_size) { return {1, {(2 * unknown_count_++) + (is_size ? 0 : 1)}}; }

void KnownSizes::analyze_new_nodes() {
  while (next_id_ < graph_.next_id()) {
    if (const Node* node = graph_.find(next_id_++)) analyze(*node);
  }
}

void KnownSizes::name_sizes(Output input, const std::vector<std::string>& names) {
  analyze_new_nodes();
  std::optional<SymbolicSizes>& known = facts(input).sizes;
  for (size_t axis = 0; known && axis < std::min(names.size(), known->size()); ++axis) {
    SymbolicSize& size = (*known)[axis];
    // Some converters call every dynamic size by the same word or sign, though they differ.
    const std::string& name = names[axis];
    const bool is_name = !name.empty() && name != "?" && name != "*" && name != "-1" && name != "None" &&
                         std::ranges::count(names, name) == 1;
    if (is_name && !size.is_constant()) size = named_sizes_.try_emplace(names[axis], size).first->second;
  }
}

void KnownSizes::pin_sources(Output tensor) {
  for (Outputs waiting{tensor}; !waiting.empty();) {
    const Output next = waiting.back();
    waiting.pop_back();
    if (facts(next).is_opaque || next.node->value_is_relied_on) continue;
    graph_.mark_value_relied_on(*next.node);
    if (!next.node->def->needs_only_shapes) std::ranges::copy(next.node->inputs, std::back_inserter(waiting));
  }
}

const Tensor* KnownSizes::value(Output tensor) {
  analyze_new_nodes();
  if (!facts(tensor).value) return nullptr;
  pin_sources(tensor);
  return &facts(tensor).value;
}

const SymbolicSizes* KnownSizes::elements(Output tensor) {
  analyze_new_nodes();
  pin_sources(tensor);
  const std::optional<SymbolicSizes>& known = facts(tensor).elements;
  return known ? &*known : nullptr;
}

const SymbolicSizes* KnownSizes::sizes(Output tensor) {
  analyze_new_nodes();
  const std::optional<SymbolicSizes>& known = facts(tensor).sizes;
  return known ? &*known : nullptr;
}

void KnownSizes::analyze(const Node& node) {
  const bool has_rule = node.def && node.def->shape_rule && !node.inputs.empty();
  const auto is_open = [&] {
    return std::ranges::any_of(node.outputs, [](const Spec& output) { return !output.shape.is_known(); });
  };
  std::vector<std::optional<SymbolicSizes>> found;
  if (has_rule && is_open()) refine_by_known_values(node);
  if (has_rule && is_open())
    found = sizes_operand(node) ? std::vector{sizes_from_operand(node)} : sizes_by_probing(node);
  found.resize(node.outputs.size());
  for (const Output output : node.all_outputs()) set_sizes(output, found[static_cast<size_t>(output.index)]);

  if (node.def && compute_values(node)) return;
  for (const Output output : node.all_outputs()) {
    set_elements(output, has_rule && node.outputs.size() == 1 ? find_elements(node) : std::nullopt);
  }
}

void KnownSizes::refine_by_known_values(const Node& node) {
  std::vector<Spec> inputs;
  std::vector<const Tensor*> values;
  for (const Output input : node.inputs) {
    inputs.push_back(input.spec());
    values.push_back(facts(input).value ? &facts(input).value : nullptr);
  }
  bool read_values = false;
  const auto outputs = apply_rule(node, inputs, values, &read_values);
  if (!outputs) return;
  for (size_t i = 0; i < outputs->size(); ++i) {
    Shape& shape = graph_.edit(node).outputs[i].shape;
    if (shape == (*outputs)[i].shape || !shape.compatible_with((*outputs)[i].shape)) continue;
    shape = merge(shape, (*outputs)[i].shape);
    for (const Output input : read_values ? node.inputs : Outputs()) pin_sources(input);
  }
}

std::optional<SymbolicSizes> KnownSizes::sizes_from_operand(const Node& node) {
  const Output operand = node.inputs[sizes_operand(node).value_or(0)];
  std::optional<SymbolicSizes> wanted = facts(operand).elements;
  if (!wanted) return std::nullopt;
  // A range is as long as its limit if it counts up from 0.
  const auto is = [&](size_t input, int64_t number) {
    pin_sources(node.inputs[input]);
    return facts(node.inputs[input]).elements == SymbolicSizes{{number}};
  };
  if (node.op == "Range" && !(is(0, 0) && is(2, 1))) return std::nullopt;
  pin_sources(operand);
  const auto wildcard = std::ranges::find_if(*wanted, [](const SymbolicSize& size) { return size.is(-1); });
  const std::optional<SymbolicSizes>& given = facts(node.inputs[0]).sizes;
  if (wildcard == wanted->end() || node.op != "Reshape" || !given) return wanted;
  *wildcard = {1};
  const auto total = product_of(*given);
  const auto others = product_of(*wanted);
  *wildcard = (total && others ? exact_quotient(*total, *others) : std::nullopt).value_or(SymbolicSize{-1});
  return wanted;
}

std::optional<SymbolicSizes> KnownSizes::broadcast_sizes(const std::vector<const SymbolicSizes*>& operands) {
  SymbolicSizes result;
  for (const SymbolicSizes* sizes : operands) {
    if (!sizes) return std::nullopt;
    if (sizes->size() > result.size()) result.insert(result.begin(), sizes->size() - result.size(), {1});
    for (size_t back = 1; back <= sizes->size(); ++back) {
      SymbolicSize& size = result[result.size() - back];
      const auto both = broadcast_size(size, (*sizes)[sizes->size() - back]);
      size = both ? *both : new_unknown(/*is_size=*/true);
    }
  }
  return result;
}

/// Finds which dynamic sizes reach the node's outputs. It runs the ordinary shape rule with a distinctive number in
/// place of each dynamic size, and looks for those numbers in the result. So no op needs a symbolic rule of its own.
std::vector<std::optional<SymbolicSizes>> KnownSizes::sizes_by_probing(const Node& node) {
  SymbolicSizes probed;
  std::vector<Spec> inputs;
  std::vector<const Tensor*> values;
  std::vector<const SymbolicSizes*> operands;
  for (const Output input : node.inputs) {
    const Facts& known = facts(input);
    inputs.push_back(input.spec());
    values.push_back(known.value ? &known.value : nullptr);
    operands.push_back(known.sizes ? &*known.sizes : nullptr);
    if (!known.sizes) continue;
    Dims dims;
    for (const SymbolicSize& size : *known.sizes) {
      const auto position = static_cast<size_t>(std::ranges::find(probed, size) - probed.begin());
      if (!size.is_constant() && position == probed.size() && position < kProbes.size()) probed.push_back(size);
      const int64_t probe = position < kProbes.size() ? kProbes[position] : kUnknown;
      dims.push_back(size.is_constant() ? size.factor : probe);
    }
    try {
      inputs.back().shape = dims;
    } catch (const Error&) {
      return {};
    }
  }
  if (node.def->shape_rule == broadcast_shape) return {broadcast_sizes(operands)};
  if (node.op == "StridedSlice" && (could_cut_beyond_probes(values[1]) || could_cut_beyond_probes(values[2])))
    return {};

  std::vector<std::optional<SymbolicSizes>> found;
  for (const Spec& output : apply_rule(node, inputs, values).value_or(std::vector<Spec>())) {
    SymbolicSizes sizes;
    for (const int64_t size : output.shape.dims()) {
      const auto position = static_cast<size_t>(std::ranges::find(kProbes, size) - kProbes.begin());
      sizes.push_back(position < probed.size() ? probed[position] : SymbolicSize{-1});
    }
    found.push_back(output.shape.has_rank() ? std::optional(sizes) : std::nullopt);
  }
  return found;
}

/// Records the tensor's symbolic sizes, and fills in the unknown axes of its shape. Sizes that the shape already has
/// are kept, and an entry of `found` that may be negative is ignored.
void KnownSizes::set_sizes(Output tensor, const std::optional<SymbolicSizes>& found) {
  Shape& shape = graph_.edit(*tensor.node).outputs[static_cast<size_t>(tensor.index)].shape;
  if (!shape.has_rank()) return;
  const bool fits = found && std::ssize(*found) == shape.rank();
  Dims dims = shape.dims();
  SymbolicSizes sizes;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const SymbolicSize offered = fits ? (*found)[axis] : SymbolicSize{-1};
    if (dims[axis] == kUnknown && offered.is_constant() && offered.factor >= 0) dims[axis] = offered.factor;
    if (dims[axis] != kUnknown) {
      sizes.push_back({dims[axis]});
    } else {
      sizes.push_back(offered.is_dynamic_size() ? offered : new_unknown(/*is_size=*/true));
    }
  }
  if (dims != shape.dims()) shape = dims;
  facts(tensor).sizes = std::move(sizes);
}

}  // namespace gradscope::onnx
