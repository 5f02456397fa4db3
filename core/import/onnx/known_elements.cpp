// This file infers the elements of small tensors. Shapes are inferred in known_sizes.cpp.
#include <algorithm>

#include "core/import/onnx/known_sizes.h"
#include "core/runtime/step.h"

namespace gradscope::onnx {
namespace {

/// A larger tensor is unlikely to describe a shape, so folding it is left to the plan.
constexpr int64_t kMaxComputedElements = 1024;
constexpr int64_t kMaxSymbolicElements = 128;

bool has_at_most(const Shape& shape, int64_t count) { return shape.is_known() && shape.size() <= count; }

bool can_be_symbolic(Output tensor) {
  return (kIntegers.contains(tensor.dtype()) || tensor.dtype() == DType::boolean) &&
         has_at_most(tensor.shape(), kMaxSymbolicElements);
}

bool is_among(std::string_view op, std::initializer_list<std::string_view> ops) {
  return std::ranges::find(ops, op) != ops.end();
}

std::optional<SymbolicSize> compared(std::string_view op, const SymbolicSize& a, const SymbolicSize& b) {
  if (a == b) return SymbolicSize{op == "Equal" ? 1 : 0};
  if (a.is_constant() && b.is_constant()) return SymbolicSize{op == "Less" && a.factor < b.factor ? 1 : 0};
  const bool is_below_every_size = b.is_constant() && b.factor < (op == "Less" ? 1 : 0);
  return a.is_dynamic_size() && is_below_every_size ? std::optional(SymbolicSize{0}) : std::nullopt;
}

std::optional<SymbolicSize> combined(std::string_view op, const SymbolicSizes& operands) {
  const SymbolicSize& a = operands.front();
  const SymbolicSize& b = operands.back();
  if (op == "Cast") return a;
  if (op == "Mul") return product_of(operands);
  if (op == "AddV2") return sum_of(a, b);
  if (op == "Sub") return sum_of(a, product_of({b, {-1}}).value_or(b));
  if (op == "TruncateDiv" || op == "FloorDiv") return exact_quotient(a, b);
  if (op == "Equal" || op == "Less") return compared(op, a, b);
  if (op == "Maximum") return a.is_dynamic_size() && b.is(0) ? std::optional(a) : std::nullopt;
  return a.is_constant() ? std::optional(operands[a.is(0) ? 2 : 1]) : std::nullopt;
}

}  // namespace

/// Runs the node's kernel. Returns no tensors if the kernel throws, since a real run will report that error.
std::vector<Tensor> KnownSizes::evaluate(const Node& node, std::vector<Tensor> inputs) {
  // A second reference keeps the kernel from overwriting what it is given.
  const std::vector<Tensor> held = inputs;
  std::vector<Tensor> outputs(node.outputs.size());
  Step step{.node = &node};
  try {
    run_step(step, session_.state(), inputs, outputs);
  } catch (const Error&) {
    outputs.clear();
  }
  return outputs;
}

bool KnownSizes::compute_values(const Node& node) {
  const auto is_small = [](const Spec& output) {
    return kValues.contains(output.dtype) && has_at_most(output.shape, kMaxComputedElements);
  };
  const bool is_computable = node.def->effect == Effect::pure && node.bodies.empty() && !node.inputs.empty();
  if ((!is_computable && node.op != "Const") || !std::ranges::all_of(node.outputs, is_small)) return false;
  std::vector<Tensor> inputs;
  for (const Output input : node.inputs) {
    const bool needs_no_value =
        node.def->needs_only_shapes && input.shape().is_known() && kValues.contains(input.dtype());
    inputs.push_back(needs_no_value ? Tensor(input.dtype(), input.shape(), std::make_shared<Storage>())
                                    : facts(input).value);
    if (!inputs.back()) return false;
  }
  const std::vector<Tensor> values = evaluate(node, std::move(inputs));
  for (size_t i = 0; i < values.size(); ++i) {
    const Output output = node.output(static_cast<int>(i));
    Facts& known = facts(output);
    known.value = values[i];
    known.is_opaque = false;
    if (!can_be_symbolic(output)) continue;
    SymbolicSizes& elements = known.elements.emplace();
    if (output.dtype() == DType::boolean) {
      for (const bool truth : values[i].elements<bool>()) elements.push_back({truth ? 1 : 0});
    } else {
      for (const int64_t number : values[i].integers()) elements.push_back({number});
    }
  }
  return !values.empty();
}

std::optional<SymbolicSizes> KnownSizes::find_elements(const Node& node) {
  if (!can_be_symbolic(node.output())) return std::nullopt;
  const std::string& op = node.op;
  const Facts& first = facts(node.inputs[0]);
  const auto as_one = [](const std::optional<SymbolicSizes>& factors) -> std::optional<SymbolicSizes> {
    const auto product = factors ? product_of(*factors) : std::nullopt;
    return product ? std::optional(SymbolicSizes{*product}) : std::nullopt;
  };
  if (op == "Shape") return first.sizes;
  if (op == "Size") return as_one(first.sizes);
  if (op == "Prod") return node.outputs[0].shape.size() == 1 ? as_one(first.elements) : std::nullopt;
  if (op == "BroadcastArgs") {
    const Facts& second = facts(node.inputs[1]);
    return first.elements && second.elements ? broadcast_sizes({&*first.elements, &*second.elements}) : std::nullopt;
  }
  if (node.def->production == Production::view) return first.elements;
  if (is_among(op, {"GatherV2", "StridedSlice", "Slice", "Transpose", "ReverseV2", "BroadcastTo", "Tile"})) {
    return moved_elements(node, 1, node.inputs.size());
  }
  if (op == "Pack" || op == "ConcatV2")
    return moved_elements(node, node.inputs.size() - (op == "Pack" ? 0 : 1), node.inputs.size());
  if (op == "TensorScatterUpdate") return moved_elements(node, 3, 1);
  const bool is_arithmetic =
      is_among(op, {"Mul", "AddV2", "Sub", "TruncateDiv", "FloorDiv", "Equal", "Less", "Maximum", "SelectV2"});
  return is_arithmetic || (op == "Cast" && node.outputs[0].dtype != DType::boolean) ? elementwise(node) : std::nullopt;
}

/// Infers the result of an op that only rearranges elements, by running it on their positions to see where each goes.
/// The data are the first `data_inputs` inputs, except for input `skipped`.
std::optional<SymbolicSizes> KnownSizes::moved_elements(const Node& node, size_t data_inputs, size_t skipped) {
  if (node.outputs[0].dtype == DType::boolean) return std::nullopt;
  SymbolicSizes table;
  std::vector<Tensor> inputs;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    const Facts& known = facts(node.inputs[i]);
    if (i >= data_inputs || i == skipped) {
      inputs.push_back(known.value);
    } else if (known.elements) {
      Dims positions;
      for (const SymbolicSize& element : *known.elements) {
        positions.push_back(std::ssize(table));
        table.push_back(element);
      }
      inputs.push_back(Value(positions).as(node.inputs[i].dtype()).reshaped(node.inputs[i].shape()));
    }
    if (inputs.size() != i + 1 || !inputs.back()) return std::nullopt;
  }
  const std::vector<Tensor> moved = evaluate(node, std::move(inputs));
  if (moved.empty()) return std::nullopt;
  SymbolicSizes elements;
  for (const int64_t position : moved[0].integers()) elements.push_back(table[static_cast<size_t>(position)]);
  return elements;
}

std::optional<SymbolicSizes> KnownSizes::elementwise(const Node& node) {
  const auto count = static_cast<size_t>(node.outputs[0].shape.size());
  SymbolicSizes elements;
  for (size_t i = 0; i < count; ++i) {
    SymbolicSizes operands;
    for (const Output input : node.inputs) {
      const std::optional<SymbolicSizes>& known = facts(input).elements;
      if (!known || (known->size() != 1 && known->size() != count)) return std::nullopt;
      operands.push_back((*known)[i % known->size()]);
    }
    const auto result = combined(node.op, operands);
    elements.push_back(result ? *result : new_unknown(/*is_size=*/false));
  }
  return elements;
}

void KnownSizes::set_elements(Output tensor, std::optional<SymbolicSizes> found) {
  if (!can_be_symbolic(tensor)) return;
  const auto count = static_cast<size_t>(tensor.shape().size());
  const auto says_something = [](const SymbolicSize& each) { return each.is_constant() || each.is_dynamic_size(); };
  if (!found || found->size() != count) found.emplace();
  while (found->size() < count) found->push_back(new_unknown(/*is_size=*/false));

  Dims numbers;
  for (SymbolicSize& element : *found) {
    // The real int32 arithmetic would have overflowed here, so the element is treated as unknown.
    if (tensor.dtype() == DType::int32 && element.factor != static_cast<int32_t>(element.factor))
      element = new_unknown(/*is_size=*/false);
    if (element.is_constant()) numbers.push_back(element.factor);
  }
  Facts& known = facts(tensor);
  known.is_opaque = std::ranges::none_of(*found, says_something);
  if (numbers.size() == count && tensor.dtype() == DType::boolean) {
    known.value = Tensor(DType::boolean, tensor.shape());
    std::ranges::transform(numbers, known.value.mutable_data<bool>(), [](int64_t number) { return number != 0; });
  } else if (numbers.size() == count) {
    known.value = Value(numbers).as(tensor.dtype()).reshaped(tensor.shape());
  }
  known.elements = std::move(found);
}

}  // namespace gradscope::onnx
