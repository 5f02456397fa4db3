// This file translates elementwise arithmetic, logic, casts and quantisation.
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

Output same_op(Translation& t) { return t.op(t.variant(), {t.input()}); }

/// Before opset 7, an attribute said where the second operand's axes start among the first's.
Output second_operand(Translation& t) {
  const Output b = t.input(1);
  if (t.opset() >= 7 || !t.flag("broadcast") || !t.attribute("axis")) return b;
  const int64_t trailing = rank_of(t.input(0)) - axis_of(t.input(0), t.integer("axis")) - rank_of(b);
  require(trailing >= 0, "its second input has too many axes for its attribute 'axis'");
  return t.op("Reshape",
              {b, t.folded([&] { return t.join({t.shape(b), t.vector(Dims(static_cast<size_t>(trailing), 1))}); })});
}

Output binary_op(Translation& t) { return t.op(t.variant(), {t.input(0), second_operand(t)}); }

Output divide(Translation& t) {
  return t.op(kFloats.contains(t.input().dtype()) ? "RealDiv" : "TruncateDiv", {t.input(0), second_operand(t)});
}

Output modulo(Translation& t) { return t.op(t.flag("fmod") ? "Mod" : "FloorMod", {t.input(0), t.input(1)}); }

/// The exponent may have another dtype than the base. The result has the base's dtype.
Output power(Translation& t) {
  const Output base = t.input(0);
  const Output exponent = second_operand(t);
  const bool needs_floats = !kFloats.contains(base.dtype()) && kFloats.contains(exponent.dtype());
  const DType dtype = needs_floats ? DType::float64 : base.dtype();
  return t.cast(t.op("Pow", {t.cast(base, dtype), t.folded([&] { return t.cast(exponent, dtype); })}), base.dtype());
}

Output fold_inputs(Translation& t) {
  Output result = t.input();
  for (const Output next : t.inputs(1)) result = t.op(t.variant(), {result, next});
  return result;
}

Output mean_of_inputs(Translation& t) {
  return t.op("RealDiv", {fold_inputs(t), static_cast<int64_t>(t.input_count())});
}

Output clip_bound(Translation& t, const char* name, size_t index) {
  if (t.has_input(index)) return t.as_scalar(t.input(index));
  return t.attribute(name) ? t.constant(t.real(name, 0), t.input().dtype()) : Output();
}

Output clip(Translation& t) {
  const auto is = [&](const char* name, size_t index, double wanted) {
    if (!t.has_input(index)) return t.attribute(name) && t.real(name, 0) == wanted;
    const Tensor* value = t.known().value(t.input(index));
    return value && value->size() == 1 && kFloats.contains(value->dtype()) && value->number_at(0) == wanted;
  };
  if (is("min", 1, 0) && is("max", 2, 6)) return t.op("Relu6", {t.input()});
  Output x = t.input();
  if (const Output lowest = clip_bound(t, "min", 1)) x = t.op("Maximum", {x, lowest});
  if (const Output highest = clip_bound(t, "max", 2)) x = t.op("Minimum", {x, highest});
  return x;
}

Output is_infinite(Translation& t) {
  const bool negative = t.flag("detect_negative", true);
  const bool positive = t.flag("detect_positive", true);
  const Output infinite = t.op("IsInf", {t.input()});
  if (negative == positive) return positive ? infinite : t.op("ZerosLike", {infinite});
  return t.op("LogicalAnd", {infinite, t.op(positive ? "Greater" : "Less", {t.input(), 0})});
}

Output select_where(Translation& t) { return t.op("SelectV2", {t.input(0), t.input(1), t.input(2)}); }

Output cast_input(Translation& t) {
  // These two attributes concern only floats of 8 bits or fewer, which gradscope does not support.
  t.ignore("saturate");
  t.ignore("round_mode");
  return t.cast(t.input(), t.variant() == "like" ? t.input(1).dtype() : t.dtype("to"));
}

Output pass_input(Translation& t) { return t.input().dtype() == DType::variant ? t.input() : same_op(t); }

/// Returns a scale or zero point, shaped to broadcast against the tensor that is quantised.
Output quantization_parameter(Translation& t, size_t index, DType dtype) {
  const int64_t axis = t.integer("axis", 1);
  if (t.integer("block_size", 0) != 0) fail(Code::unimplemented, "gradscope does not have its attribute 'block_size'");
  const Output given = t.cast(t.input(index), dtype);
  if (given.shape().size() == 1) return t.as_scalar(given);
  return t.along_axis(given, axis_of(t.input(), axis), rank_of(t.input()));
}

DType output_dtype(Translation& t, DType fallback) {
  return t.integer("output_dtype", 0) == 0 ? fallback : t.dtype("output_dtype");
}

Output quantize(Translation& t) {
  t.ignore("saturate");
  const DType wanted = output_dtype(t, t.has_input(2) ? t.input(2).dtype() : DType::uint8);
  const Output x = t.cast(t.input(), DType::float32);
  Output steps = t.op("Rint", {t.op("RealDiv", {x, quantization_parameter(t, 1, DType::float32)})});
  if (t.has_input(2)) steps = t.op("AddV2", {steps, quantization_parameter(t, 2, DType::float32)});
  require(kSmallIntegers.contains(wanted), "it cannot quantise to ", wanted);
  return t.cast(t.op("ClipByValue", {steps, lowest_of(wanted), largest_of(wanted)}), wanted);
}

Output dequantize(Translation& t) {
  Output steps = t.cast(t.input(), DType::float32);
  if (t.has_input(2)) steps = t.op("Sub", {steps, quantization_parameter(t, 2, DType::float32)});
  return t.cast(t.op("Mul", {steps, quantization_parameter(t, 1, DType::float32)}),
                output_dtype(t, t.input(1).dtype()));
}

/// Quantises to uint8, over a range that holds the whole input and zero.
Outputs quantize_dynamically(Translation& t) {
  const Output all = t.as_vector(t.input());
  const Output lowest = t.op("Minimum", {t.op("Min", {all, 0}), 0});
  const Output scale = t.op("RealDiv", {t.op("Sub", {t.op("Maximum", {t.op("Max", {all, 0}), 0}), lowest}), 255});
  const auto steps = [&](Output x) { return t.op("Rint", {t.op("DivNoNan", {x, scale})}); };
  const Output zero = steps(t.op("Neg", {lowest}));
  const Output y = t.op("ClipByValue", {t.op("AddV2", {steps(t.input()), zero}), 0, 255});
  return {t.cast(y, DType::uint8), scale, t.cast(zero, DType::uint8)};
}

Output multiply_quantized(Translation& t) {
  const auto centred = [&](size_t index) {
    const Output x = t.cast(t.input(index), DType::int32);
    if (!t.has_input(index + 2)) return x;
    const Output zero = t.cast(t.input(index + 2), DType::int32);
    // A vector has a zero point for each row of the first matrix, or each column of the second.
    return t.op("Sub", {x, index == 0 && zero.shape().rank() == 1 ? t.along_axis(zero, 0, 2) : zero});
  };
  const Output a = centred(0);
  return multiply_matrices(t, a, centred(1));
}

}  // namespace

OpTable elementwise_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Abs", same_op, "Abs"},
      {"Acos", same_op, "Acos"},
      {"Acosh", same_op, "Acosh"},
      {"Asin", same_op, "Asin"},
      {"Asinh", same_op, "Asinh"},
      {"Atan", same_op, "Atan"},
      {"Atanh", same_op, "Atanh"},
      {"Ceil", same_op, "Ceil"},
      {"Cos", same_op, "Cos"},
      {"Cosh", same_op, "Cosh"},
      {"Erf", same_op, "Erf"},
      {"Exp", same_op, "Exp"},
      {"Floor", same_op, "Floor"},
      {"IsNaN", same_op, "IsNan"},
      {"Log", same_op, "Log"},
      {"Neg", same_op, "Neg"},
      {"Not", same_op, "LogicalNot"},
      {"BitwiseNot", same_op, "LogicalNot"},
      {"Reciprocal", same_op, "Reciprocal"},
      {"Round", same_op, "Rint"},
      {"Sign", same_op, "Sign"},
      {"Sin", same_op, "Sin"},
      {"Sinh", same_op, "Sinh"},
      {"Sqrt", same_op, "Sqrt"},
      {"Tan", same_op, "Tan"},
      {"Add", binary_op, "AddV2"},
      {"And", binary_op, "LogicalAnd"},
      {"BitwiseAnd", binary_op, "LogicalAnd"},
      {"BitwiseOr", binary_op, "LogicalOr"},
      {"Equal", binary_op, "Equal"},
      {"Greater", binary_op, "Greater"},
      {"GreaterOrEqual", binary_op, "GreaterEqual"},
      {"Less", binary_op, "Less"},
      {"LessOrEqual", binary_op, "LessEqual"},
      {"Mul", binary_op, "Mul"},
      {"Or", binary_op, "LogicalOr"},
      {"Sub", binary_op, "Sub"},
      {"Xor", binary_op, "NotEqual"},
      {"Max", fold_inputs, "Maximum"},
      {"Min", fold_inputs, "Minimum"},
      {"Sum", fold_inputs, "AddV2"},
      {"Mean", mean_of_inputs, "AddV2"},
      {"Identity", pass_input, "Identity"},
      {"CastLike", cast_input, "like"},
      {"Cast", cast_input},
      {"Clip", clip},
      {"DequantizeLinear", dequantize},
      {"Div", divide},
      {"DynamicQuantizeLinear", quantize_dynamically},
      {"IsInf", is_infinite},
      {"MatMulInteger", multiply_quantized},
      {"Mod", modulo},
      {"Pow", power},
      {"QuantizeLinear", quantize},
      {"Where", select_where},
  });
  return kOps;
}

}  // namespace gradscope::onnx
