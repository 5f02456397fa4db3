// This file translates Dropout and the random ops. Their numbers differ from other runtimes', which ONNX allows.
#include <array>
#include <bit>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

Output draw(Translation& t, std::string_view op, Output sizes, DType dtype, double seed) {
  return t.op(op, {sizes}, {{"dtype", dtype}, {"seed", int64_t{std::bit_cast<int32_t>(static_cast<float>(seed))}}});
}

Outputs dropout(Translation& t) {
  const Output x = t.input();
  const auto seed = static_cast<double>(t.integer("seed", 0));
  const double old_ratio = t.real("ratio", 0.5);
  // Before opset 12 the runtime chose the mode, so such a node is translated for inference.
  t.ignore("is_test");
  const Tensor* mode = t.has_input(2) ? t.known().value(t.input(2)) : nullptr;
  if (!t.has_input(2) || (mode && mode->size() == 1 && mode->number_at(0) == 0)) {
    const Output y = t.op("Identity", {x});
    return {y, t.wants_output(1) ? t.op("Fill", {t.shape(x), t.constant(true, DType::boolean)}) : Output()};
  }
  const Output ratio = t.folded([&] {
    const Output given =
        t.has_input(1) ? t.cast(t.as_scalar(t.input(1)), DType::float32) : t.constant(old_ratio, DType::float32);
    return t.op("SelectV2", {t.as_scalar(t.input(2)), given, 0});
  });
  const Output is_kept = t.op("GreaterEqual", {draw(t, "RandomUniform", t.shape(x), DType::float32, seed), ratio});
  const Output scale = t.folded([&] { return t.cast(t.op("DivNoNan", {1, t.op("Sub", {1, ratio})}), x.dtype()); });
  return {t.op("Mul", {x, t.op("SelectV2", {is_kept, scale, 0})}), is_kept};
}

Output random_tensor(Translation& t) {
  const bool is_like = t.input_count() > 0;
  const DType dtype = t.dtype("dtype", is_like ? t.input().dtype() : DType::float32);
  const Output sizes = is_like ? t.shape(t.input()) : t.vector(t.integers("shape"));
  const bool is_uniform = t.variant() == "RandomUniform";
  const double offset = t.real(is_uniform ? "low" : "mean", 0);
  const double scale = is_uniform ? t.real("high", 1) - offset : t.real("scale", 1);
  Output numbers = draw(t, t.variant(), sizes, dtype, t.real("seed", 0));
  if (scale != 1) numbers = t.op("Mul", {numbers, scale});
  return offset == 0 ? numbers : t.op("AddV2", {numbers, offset});
}

Output bernoulli(Translation& t) {
  const Output chance = t.input();
  const Output numbers = draw(t, "RandomUniform", t.shape(chance), chance.dtype(), t.real("seed", 0));
  return t.cast(t.op("Less", {numbers, chance}), t.dtype("dtype", chance.dtype()));
}

}  // namespace

OpTable random_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"Bernoulli", bernoulli},
      {"Dropout", dropout},
      {"RandomNormal", random_tensor, "RandomStandardNormal"},
      {"RandomNormalLike", random_tensor, "RandomStandardNormal"},
      {"RandomUniform", random_tensor, "RandomUniform"},
      {"RandomUniformLike", random_tensor, "RandomUniform"},
  });
  return kOps;
}

}  // namespace gradscope::onnx
