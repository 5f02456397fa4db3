#include "core/kernels/transcendental.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/kernels/simd.h"

// These are SIMD functions for float32, faster in wasm than Eigen's. Their accuracy is listed in docs/performance.md.
namespace gradscope::kernels {
namespace {

using simd::Floats, simd::Ints, simd::splat;

constexpr int kMantissaBits = 23;
constexpr int32_t kSignBit = std::numeric_limits<int32_t>::min();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
/// ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
constexpr float kLn2High = 355.0F / 512;
constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

Ints bits(Floats x) { return std::bit_cast<Ints>(x); }
Floats from_bits(Ints x) { return std::bit_cast<Floats>(x); }
Floats magnitude(Floats x) { return from_bits(bits(x) & ~kSignBit); }
Floats power_of_two(Ints n) { return from_bits((n + 127) << kMantissaBits); }

// These clamps are written so that a NaN passes through, and so that each compiles to one instruction.
Floats at_most(Floats x, float bound) { return splat(bound) < x ? splat(bound) : x; }
Floats at_least(Floats x, float bound) { return x < splat(bound) ? splat(bound) : x; }

/// Represents eˣ as 2ⁿ · (1 + rest).
struct Exponential {
  Ints n;
  Floats rest;
};

/// Splits eˣ into a power of two and a remainder. It is valid for |x| up to about 100.
[[gnu::always_inline]] inline Exponential split_exp(Floats x) {
  // Adding 1.5 · 2²³ rounds to a whole number and leaves it in the low bits.
  const Floats shifted = x * std::numbers::log2e_v<float> + 12582912.0F;
  const Floats n = shifted - 12582912.0F;
  const Floats r = x - n * kLn2High - n * kLn2Low;
  // The polynomial is a least-squares fit of (eʳ − 1 − r) / r² at the Chebyshev points of |r| ≤ ½ ln 2. Its two halves
  // are independent, so the processor can evaluate them in parallel.
  const Floats r2 = r * r;
  const Floats curve = (0.5F + r * 0.16666576F) + r2 * (0.041666467F + r * 0.00836318F + r2 * 0.0013933651F);
  return {.n = ((bits(shifted) & 0x3FF) ^ 0x200) - 0x200, .rest = r + r2 * curve};
}

[[gnu::always_inline]] inline Floats vector_exp(Floats x) {
  const auto [n, rest] = split_exp(at_most(at_least(x, -104), 89));
  // Scaling in two steps reaches the subnormals and infinity.
  const Ints half = n >> 1;
  return (rest + 1) * power_of_two(half) * power_of_two(n - half);
}

/// tanh |x| = (e²ˣ − 1) / (e²ˣ + 1), with e²ˣ − 1 formed without cancelling.
[[gnu::always_inline]] inline Floats vector_tanh(Floats x) {
  const Floats size = at_most(magnitude(x), 10);
  const auto [n, rest] = split_exp(size + size);
  const Floats scale = power_of_two(n);
  const Floats less_one = scale * rest + (scale - 1);
  return from_bits(bits(less_one / (less_one + 2)) | (bits(x) & kSignBit));
}

[[gnu::always_inline]] inline Floats vector_sigmoid(Floats x) {
  const Floats small = vector_exp(from_bits(bits(x) | kSignBit));
  return (x < 0 ? small : splat(1)) / (small + 1);
}

/// x = 2ⁿ · (1 + f) with 1 + f in [√½, √2), and ln(1 + f) = 2 atanh(s) for s = f / (2 + f).
[[gnu::always_inline]] inline Floats vector_log(Floats x) {
  const Ints is_subnormal = x < std::numeric_limits<float>::min();
  const Ints normal = bits(magnitude(is_subnormal ? x * 0x1p23F : x));
  const Ints exponent = (normal - bits(splat(std::numbers::sqrt2_v<float> / 2))) >> kMantissaBits;
  const Floats f = from_bits(normal - exponent * (1 << kMantissaBits)) - 1;
  const Floats n = __builtin_convertvector(exponent - (is_subnormal & kMantissaBits), Floats);
  const Floats s = f / (f + 2);
  const Floats s2 = s * s;
  const Floats series = s2 * (2.0F / 3 + s2 * (2.0F / 5 + s2 * (2.0F / 7 + s2 * (2.0F / 9))));
  // 2s = f − s·f, which keeps the leading term exact.
  const Floats result = n * kLn2High + (f - (s * (f - series) - n * kLn2Low));
  const Floats not_positive = x == 0 ? splat(-kInfinity) : splat(std::numeric_limits<float>::quiet_NaN());
  const Floats positive = x < kInfinity ? result : x;
  return x > 0 ? positive : not_positive;
}

/// Below 1, erf x = x + x · p(x²). From 1 on, it is 1 − exp(q(x − 1)). Both polynomials are minimax fits.
[[gnu::always_inline]] inline Floats vector_erf(Floats x) {
  const Floats s = x * x;
  const Floats p =
      0.128379129F +
      s * (-0.376123557F + s * (0.112804116F + s * (-0.0267177069F + s * (0.00492478896F + s * -0.000566015301F))));
  const Floats t = at_most(magnitude(x), 4) - 1;
  const Floats q =
      -1.84960578F +
      t * (-2.63894549F + t * (-0.843365184F + t * (-0.0405676853F + t * (0.00846292621F + t * -0.000927841711F))));
  const auto [n, rest] = split_exp(q);
  const Floats large = 1 - (rest + 1) * power_of_two(n);
  return s >= 1 ? from_bits(bits(large) | (bits(x) & kSignBit)) : x + x * p;
}

/// Each function is one long chain of dependent steps, so several vectors at once keep the processor busy.
constexpr size_t kVectorsPerIteration = 4;
constexpr size_t kFloatsPerIteration = kVectorsPerIteration * simd::kLanes;

template <Floats (*Function)(Floats)>
[[gnu::noinline]] void apply_unrolled(const float* x, float* y, size_t count) {
#pragma GCC unroll 1
  for (size_t i = 0; i < count; i += kFloatsPerIteration) {
    std::array<Floats, kVectorsPerIteration> results{};
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectorsPerIteration; ++v) results[v] = Function(simd::load(x + i + v * simd::kLanes));
#pragma GCC unroll 4
    for (size_t v = 0; v < kVectorsPerIteration; ++v) simd::store(y + i + v * simd::kLanes, results[v]);
  }
}

/// Applies a SIMD function to an array. The last few elements use the same code, so no result depends on its position.
template <Floats (*Function)(Floats)>
void float_kernel(const void* const* in, void* out, size_t count, float /*parameter*/) {
  const auto* x = static_cast<const float*>(in[0]);
  auto* y = static_cast<float*>(out);
  const size_t whole = count - count % kFloatsPerIteration;
  apply_unrolled<Function>(x, y, whole);
  if (whole == count) return;
  std::array<float, kFloatsPerIteration> last{};
  std::copy(x + whole, x + count, last.begin());
  apply_unrolled<Function>(last.data(), last.data(), kFloatsPerIteration);
  std::copy_n(last.begin(), count - whole, y + whole);
}

/// Applies a scalar function to doubles. SIMD with only two lanes would gain too little to justify its code size.
template <auto Function>
void double_kernel(const void* const* in, void* out, size_t count, float /*parameter*/) {
  const auto* x = static_cast<const double*>(in[0]);
  std::transform(x, x + count, static_cast<double*>(out), Function);
}

}  // namespace

constinit const ElementwiseKernels kExp{float_kernel<vector_exp>, double_kernel<[](double x) { return std::exp(x); }>};
constinit const ElementwiseKernels kLog{float_kernel<vector_log>, double_kernel<[](double x) { return std::log(x); }>};
constinit const ElementwiseKernels kTanh{float_kernel<vector_tanh>,
                                         double_kernel<[](double x) { return std::tanh(x); }>};
constinit const ElementwiseKernels kErf{float_kernel<vector_erf>, double_kernel<[](double x) { return std::erf(x); }>};
constinit const ElementwiseKernels kSigmoid{float_kernel<vector_sigmoid>,
                                            double_kernel<[](double x) { return 1 / (1 + std::exp(-x)); }>};

}  // namespace gradscope::kernels
