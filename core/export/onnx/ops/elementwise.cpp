// This file exports the elementwise ops.
#include <array>

#include "core/export/onnx/ops/families.h"

namespace gradscope::onnx_export {
namespace {

void require_plain_list(const NodeExport& t) { require(kValues.contains(t.dtype()), "it works on a list of lists"); }

bool gives_list(const NodeExport& t) { return t.node().outputs[0].dtype == DType::variant; }

std::string add_all(NodeExport& t) {
  if (!gives_list(t)) return "sum = $0;" + repeated("sum = Add(sum, $%);", t.input_count() - 1, 1) + "sum";
  require_plain_list(t);
  return "sum = $0;" + repeated("sum = add_lists(sum, $%);", t.input_count() - 1, 1) + "sum";
}

std::string zeros_like(NodeExport& t) {
  if (!gives_list(t)) return "Expand(own(#0), Shape($0))";
  require_plain_list(t);
  return "unset(SequenceLength($0))";
}

std::string refuse_strings(NodeExport& t) {
  require(t.node().inputs[0].dtype() != DType::string, "it works on strings");
  return "";
}

/// ONNX Runtime has a sine for float64, but no cosine.
std::string cosine(NodeExport& t) {
  return t.dtype() == DType::float64 ? "Sin(Add($0, 1.570796326794897))" : "Cos($0)";
}

std::string floor_div(NodeExport& t) { return t.is_float() ? "Floor(Div($0, $1))" : "Div(Sub($0, Mod($0, $1)), $1)"; }

std::string floor_mod(NodeExport& t) {
  return t.is_float() ? "r = Mod<fmod=1>($0, $1); Where(Less(Mul(Sign(r), $1), 0), Add(r, $1), r)" : "Mod($0, $1)";
}

std::string truncate_div(NodeExport& t) {
  return t.is_float() ? "q = Div($0, $1); Mul(Sign(q), Floor(Abs(q)))" : "Div($0, $1)";
}

std::string round_to_even(NodeExport& t) { return t.is_float() ? "Round($0)" : "$0"; }

/// A vector condition of Select chooses whole rows. Bools use logic ops, since ONNX Runtime has no Where for them.
std::string select(NodeExport& t) {
  const bool picks_rows = t.node().op == "Select" && t.rank(0) == 1;
  if (picks_rows) t.set("ones", ones(t.rank(1) - 1));
  return cat("c = ", picks_rows ? "Reshape($0, [-1, @ones]);" : "$0;",
             t.dtype() == DType::boolean ? "Or(And(c, $1), And(Not(c), $2))" : "Where(c, $1, $2)");
}

std::string pass_all(NodeExport& t) { return repeated("$%", t.input_count()); }

}  // namespace

ExportTable elementwise_ops() {
  static constexpr auto kOps = std::to_array<ExportEntry>({
      {"Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cosh Div Elu Erf Exp Floor Greater Less Log Mul Neg Pow "
       "Reciprocal Relu Selu Sigmoid Sign Sin Sinh Softplus Softsign Sqrt Sub Tan Tanh"},
      {"Identity Snapshot StopGradient PreventGradient CheckNumerics EnsureShape PlaceholderWithDefault Print "
       "ReadVariableOp",
       "$0"},
      {"IdentityN", nullptr, pass_all},
      {"Add AddV2", "Add($0, $1)", refuse_strings},
      {"AddN", nullptr, add_all},
      {"Atan2",
       "a = Atan(Div($0, $1)); half = Where(Less($0, 0), -3.141592653589793, 3.141592653589793);"
       "Where(And(Equal($0, 0), Equal($1, 0)), 0, Where(Less($1, 0), Add(a, half), a))"},
      {"Cast", "own($0)"},
      {"ClipByValue", "Max(Min($0, $2), $1)"},
      {"Cos", nullptr, cosine},
      {"DivNoNan", "zero_with($1, Div($0, $1))"},
      {"EluGrad", "Where(Less($1, 0), Mul($0, Add($1, 1)), $0)"},
      {"Equal", "Equal($0, $1)", refuse_strings},
      {"Erfc", "Sub(1, Erf($0))"},
      {"Expm1", "e = Exp($0); Where(Less(Abs($0), 0.5), Mul(2, Mul(Sinh(Mul($0, 0.5)), Sqrt(e))), Sub(e, 1))"},
      {"FloorDiv", nullptr, floor_div},
      {"FloorMod", nullptr, floor_mod},
      {"GreaterEqual", "GreaterOrEqual($0, $1)"},
      {"Inv", "Reciprocal($0)"},
      {"IsFinite", "Not(IsNaN(Sub($0, $0)))"},
      {"IsInf", "IsInf($0)"},
      {"IsNan", "IsNaN($0)"},
      {"LeakyRelu", "LeakyRelu<alpha=@alpha>($0)"},
      {"LeakyReluGrad", "Where(Greater($1, 0), $0, Mul($0, @alpha))"},
      {"LessEqual", "LessOrEqual($0, $1)"},
      // The last term makes up for what rounding took from 1 + x.
      {"Log1p", "u = Add($0, 1); Sub(Log(u), Where(Less(Abs($0), 0.5), Div(Sub(Sub(u, 1), $0), u), 0))"},
      {"LogicalAnd", "And($0, $1)"},
      {"LogicalNot", "Not($0)"},
      {"LogicalOr", "Or($0, $1)"},
      {"Maximum", "Max($0, $1)"},
      {"Minimum", "Min($0, $1)"},
      {"Mod", "Mod<fmod=1>($0, $1)"},
      {"MulNoNan", "zero_with($1, Mul($0, $1))"},
      {"NotEqual", "Not(Equal($0, $1))", refuse_strings},
      {"OnesLike", "Expand(own(#1), Shape($0))"},
      {"RealDiv", "Div($0, $1)"},
      {"ReciprocalGrad InvGrad", "zero_with($1, Mul(Mul(Neg($1), $0), $0))"},
      {"Relu6", "Clip($0, 0, 6)"},
      {"Relu6Grad", "Where(And(Greater($1, 0), Less($1, 6)), $0, 0)"},
      {"ReluGrad", "Mul($0, own(Greater($1, 0)))"},
      {"Rint Round", nullptr, round_to_even},
      {"Rsqrt", "Reciprocal(Sqrt($0))"},
      {"RsqrtGrad", "zero_with($1, Mul(Mul(Mul(Mul($1, -0.5), $0), $0), $0))"},
      {"Select SelectV2", nullptr, select},
      {"SeluGrad", "Mul($0, Where(Less($1, 0), Add($1, 1.758099340847377), 1.05070098735548))"},
      {"SigmoidGrad", "Mul(Mul($1, $0), Sub(1, $0))"},
      {"SoftplusGrad", "Div($0, Add(Exp(Neg($1)), 1))"},
      {"SoftsignGrad", "d = Add(Abs($1), 1); Div(Div($0, d), d)"},
      {"SqrtGrad", "zero_with($1, Div(Mul($1, 0.5), $0))"},
      {"Square", "Mul($0, $0)"},
      {"SquaredDifference", "d = Sub($0, $1); Mul(d, d)"},
      {"TanhGrad", "Mul($1, Sub(1, Mul($0, $0)))"},
      {"TruncateDiv", nullptr, truncate_div},
      {"Xdivy", "zero_with($0, Div($0, $1))"},
      {"Xlogy", "zero_with($0, Mul($0, Log($1)))"},
      {"ZerosLike", nullptr, zeros_like},
      {"RandomUniform", "RandomUniformLike(Expand(0, i64($0)))"},
      {"RandomStandardNormal", "RandomNormalLike(Expand(0, i64($0)))"},
      // Gives $1, but 0 wherever $0 is 0.
      {"zero_with", "Where(Equal($0, 0), 0, $1)"},
  });
  return kOps;
}

}  // namespace gradscope::onnx_export
