// This file translates matrix products and Einsum.
#include <algorithm>
#include <array>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

Output matrix_product(Translation& t) { return multiply_matrices(t, t.input(0), t.input(1)); }

/// Translates ONNX Runtime's FusedMatMul, which may first move an operand's batch axes to the front, or transpose it.
Output fused_matmul(Translation& t) {
  const auto operand = [&](size_t index, const char* moves_batch, const char* transposes) {
    const Output x = t.flag(moves_batch) ? t.move_axis(t.input(index), 0, -2) : t.input(index);
    return t.flag(transposes) && rank_of(x) > 1 ? t.move_axis(x, -1, -2) : x;
  };
  const Output a = operand(0, "transBatchA", "transA");
  const Output product = multiply_matrices(t, a, operand(1, "transBatchB", "transB"));
  return t.op("Mul", {product, t.real("alpha", 1)});
}

Output gemm(Translation& t) {
  // Before opset 7, this attribute enabled broadcasting, which is always allowed here.
  t.ignore("broadcast");
  const auto scaled = [&](Output x, const char* name) {
    const double factor = t.real(name, 1);
    return factor == 1 ? x : t.op("Mul", {x, factor});
  };
  const Attrs transposes{{"transpose_a", t.flag("transA")}, {"transpose_b", t.flag("transB")}};
  const Output product = scaled(t.op("MatMul", {t.input(0), t.input(1)}, transposes), "alpha");
  if (t.real("beta", 1) == 0 || !t.has_input(2)) return product;
  const Output offset = scaled(t.input(2), "beta");
  const bool is_bias = offset.shape().is_known() && offset.shape() == Shape{product.shape()[1]};
  return t.op(is_bias ? "BiasAdd" : "AddV2", {product, offset});
}

Output fused_gemm(Translation& t) { return fused_activation(t, gemm(t)); }

/// Returns the labels of `terms` that `keeps` accepts, once each and in alphabetical order, after any ellipsis.
std::string labels_among(const std::string& terms, const std::function<bool(char)>& keeps) {
  std::string labels = terms.find("...") == std::string::npos ? "" : "...";
  for (char label = 'A'; label <= 'z'; ++label) {
    if (terms.find(label) != std::string::npos && keeps(label)) labels += label;
  }
  return labels;
}

/// gradscope's Einsum takes at most two tensors, so further ones are multiplied in from left to right.
Output einsum(Translation& t) {
  std::string equation = t.text("equation", "");
  std::erase(equation, ' ');
  constexpr size_t kLongestEquation = 4096;
  require(equation.size() <= kLongestEquation, "its equation is too long");
  const size_t arrow = equation.find("->");
  std::string rest = equation.substr(0, arrow) + ",";
  const std::string wanted = arrow != std::string::npos
                                 ? equation.substr(arrow + 2)
                                 : labels_among(rest, [&](char label) { return std::ranges::count(rest, label) == 1; });
  require(static_cast<size_t>(std::ranges::count(rest, ',')) == t.input_count(), "its equation '", equation,
          "' does not have one term for each input");
  const auto next_term = [&] {
    std::string term = rest.substr(0, rest.find(','));
    rest.erase(0, term.size() + 1);
    return term;
  };
  std::string labels = next_term();
  Output result = t.input();
  if (t.input_count() == 1) return t.op("Einsum", {Outputs{result}}, {{"equation", cat(labels, "->", wanted)}});
  for (const Output next : t.inputs(1)) {
    const std::string pair = cat(labels, ",", next_term());
    labels = rest.empty()
                 ? wanted
                 : labels_among(pair, [&](char label) { return (rest + wanted).find(label) != std::string::npos; });
    result = t.op("Einsum", {Outputs{result, next}}, {{"equation", cat(pair, "->", labels)}});
  }
  return result;
}

}  // namespace

Output multiply_matrices(const Emitter& e, Output a, Output b) {
  Dims added;
  if (a.shape().rank() == 1) {
    a = e.op("ExpandDims", {a, 0});
    added.push_back(-2);
  }
  if (b.shape().rank() == 1) {
    b = e.op("ExpandDims", {b, 1});
    added.push_back(-1);
  }
  const Output product = e.op(a.shape().rank() == 2 && b.shape().rank() == 2 ? "MatMul" : "BatchMatMulV2", {a, b});
  return added.empty() ? product : e.op("Squeeze", {product}, {{"squeeze_dims", added}});
}

OpTable linalg_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Einsum", einsum},
      {"Gemm", gemm},
      {"MatMul", matrix_product},
      {"com.microsoft.FusedGemm", fused_gemm, "fused"},
      {"com.microsoft.FusedMatMul", fused_matmul},
  });
  return kOps;
}

}  // namespace gradscope::onnx
