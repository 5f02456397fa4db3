// This file translates Fourier transforms into matrix products. A last axis of size 2 holds real and imaginary parts.
#include <array>
#include <numbers>

#include "core/import/onnx/ops/families.h"

namespace gradscope::onnx {
namespace {

/// Transforms the second-to-last axis, as if it were cut or padded with zeros to `length`.
Output fourier_transform(const Emitter& e, Output x, Output length, bool is_one_sided, bool is_inverse) {
  const int64_t parts = x.shape()[axis_of(x, -1)];
  if (parts != 1 && parts != 2) fail(Code::unimplemented, "the last size of its input must be known to be 1 or 2");
  const Output times = e.op("ExpandDims", {e.count_to(e.size_along(x, -2)), 1});
  const Output bins = e.count_to(is_one_sided ? e.op("AddV2", {e.op("FloorDiv", {length, 2}), 1}) : length);
  const Output period = e.cast(length, DType::float64);
  const Output turns = e.op("RealDiv", {e.cast(e.op("Mul", {times, bins}), DType::float64), period});
  const Output angles = e.op("Mul", {turns, (is_inverse ? 2 : -2) * std::numbers::pi});
  Output scale = e.cast(e.op("Less", {times, length}), DType::float64);
  if (is_inverse) scale = e.op("RealDiv", {scale, period});
  const auto basis = [&](const char* op) { return e.cast(e.op("Mul", {e.op(op, {angles}), scale}), x.dtype()); };
  const Output cosines = basis("Cos");
  const Output sines = basis("Sin");

  const Outputs given = e.ops("Unpack", {x}, {{"num", parts}, {"axis", -1}});
  Outputs results{multiply_matrices(e, given[0], cosines), multiply_matrices(e, given[0], sines)};
  if (parts == 2) {
    results[0] = e.op("Sub", {results[0], multiply_matrices(e, given[1], sines)});
    results[1] = e.op("AddV2", {results[1], multiply_matrices(e, given[1], cosines)});
  }
  return e.op("Pack", {results}, "axis", -1);
}

Output length_input(Translation& t, size_t index) { return t.cast(t.as_scalar(t.input(index)), DType::int64); }

Output dft(Translation& t) {
  const std::optional<Dims> given =
      t.has_input(2) ? t.known_integers(t.input(2)) : Dims{t.integer("axis", t.opset() < 20 ? 1 : -2)};
  if (!given || given->size() != 1) fail(Code::unimplemented, "its axis must be known before the run");
  const bool is_one_sided = t.flag("onesided");
  const bool is_inverse = t.flag("inverse");
  if (is_one_sided && is_inverse)
    fail(Code::unimplemented, "gradscope has its attribute 'onesided' only for the forward transform");
  const int64_t axis = axis_of(t.input(), given->front());
  const Output x = t.move_axis(t.input(), axis, -2);
  const Output length = t.has_input(1) ? length_input(t, 1) : t.size_along(x, -2);
  return t.move_axis(fourier_transform(t, x, length, is_one_sided, is_inverse), -2, axis);
}

Output stft(Translation& t) {
  // PyTorch leaves out the last axis of a real signal.
  const Output signal = rank_of(t.input()) == 2 ? t.op("ExpandDims", {t.input(), 2}) : t.input();
  const Output length = t.has_input(3) ? length_input(t, 3) : t.size_along(t.input(2), 0);
  const Output end = t.op("AddV2", {t.op("Sub", {t.size_along(signal, 1), length}), 1});
  const Output starts = t.op("ExpandDims", {t.op("Range", {0, end, length_input(t, 1)}), 1});
  Output frames = t.op("GatherV2", {signal, t.op("AddV2", {starts, t.count_to(length)}), 1});
  if (t.has_input(2)) frames = t.op("Mul", {frames, t.op("ExpandDims", {t.input(2), 1})});
  return fourier_transform(t, frames, length, t.flag("onesided", true), /*is_inverse=*/false);
}

}  // namespace

OpTable signal_ops() {
  static constexpr auto kOps = std::to_array<OpEntry>({
      {"DFT", dft},
      {"STFT", stft},
  });
  return kOps;
}

}  // namespace gradscope::onnx
