#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include "core/base/elementwise_kernel.h"

// These helpers turn a formula, which is a generic lambda over single elements, into an op's elementwise kernels:
//
//     .kernel(for_numbers([](auto x, auto y) { return wrapping(x) - wrapping(y); }))
namespace gradscope::ops {

/// Converts a signed integer to unsigned, so that its sums and products wrap. Other types are returned unchanged.
template <class T>
auto wrapping(T x) {
  if constexpr (std::signed_integral<T>) {
    return static_cast<std::make_unsigned_t<T>>(x);
  } else {
    return x;
  }
}

/// A formula that takes one of these after its operands is given the op's float attribute.
struct Parameter {
  float value;
};

/// Numbers go by value, so that they are loaded in the loop itself, where the pragma below covers them.
template <class T>
using Passed = std::conditional_t<std::is_arithmetic_v<T>, T, const T&>;

template <class Formula, class... In>
auto evaluate(Parameter parameter, Passed<In>... in) {
  if constexpr (std::invocable<Formula, In...>) {
    return Formula{}(in...);
  } else {
    return Formula{}(in..., parameter);
  }
}

/// Float kernels are unrolled, since a wasm engine checks its stack on every iteration at the cost of one SIMD
/// addition.
template <class T>
inline constexpr int kVectorsPerIteration = std::same_as<T, float> ? 4 : 1;

// `out` is either one of the operands or overlaps none, so the iterations are independent, and a pragma says so. With a
// check at run time instead, an op that works in place would take a scalar path. A formula that can throw cannot be
// vectorised, so the warning about that is turned off.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
template <class Formula, class Out, class... In>
void formula_kernel(const void* const* operands, void* out, size_t count, float parameter) {
  const auto run = [count, parameter](Out* results, const In*... in) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) interleave_count(kVectorsPerIteration<Out>) unroll(disable)
#endif
    for (size_t i = 0; i < count; ++i) results[i] = static_cast<Out>(evaluate<Formula, In...>({parameter}, in[i]...));
  };
  [&]<size_t... Position>(std::index_sequence<Position...>) {
    run(static_cast<Out*>(out), static_cast<const In*>(operands[Position])...);
  }(std::index_sequence_for<In...>{});
}
#ifdef __clang__
#pragma clang diagnostic pop
#endif

/// Returns the kernel for a formula of one or two `T`, or of a bool and two `T`. The kernel writes `T`, or bool if the
/// formula returns bool.
template <class T, class Formula>
constexpr ElementwiseKernel kernel_for(Formula /*formula*/) {
  constexpr auto over = []<class... In>() -> ElementwiseKernel {
    using Out = std::conditional_t<std::same_as<std::invoke_result_t<Formula, In...>, bool>, bool, T>;
    return formula_kernel<Formula, Out, In...>;
  };
  if constexpr (std::invocable<Formula, T>) {
    return over.template operator()<T>();
  } else if constexpr (std::invocable<Formula, T, T>) {
    return over.template operator()<T, T>();
  } else {
    return over.template operator()<bool, T, T>();
  }
}

constexpr ElementwiseKernels for_bools(auto formula) { return {.boolean = kernel_for<bool>(formula)}; }

constexpr ElementwiseKernels for_floats(auto formula) {
  return {.float32 = kernel_for<float>(formula), .float64 = kernel_for<double>(formula)};
}

/// Returns the kernels for a formula that takes one or two floats and then a Parameter.
template <class Formula>
constexpr ElementwiseKernels for_floats_and_parameter(Formula /*formula*/) {
  if constexpr (std::invocable<Formula, float, Parameter>) {
    return {.float32 = formula_kernel<Formula, float, float>, .float64 = formula_kernel<Formula, double, double>};
  } else {
    return {.float32 = formula_kernel<Formula, float, float, float>,
            .float64 = formula_kernel<Formula, double, double, double>};
  }
}

/// Adds int32 and int64 kernels to `typed_kernels`, so that integers can use a different formula from floats.
constexpr ElementwiseKernels with_integers(ElementwiseKernels typed_kernels, auto formula) {
  typed_kernels.int32 = kernel_for<int32_t>(formula);
  typed_kernels.int64 = kernel_for<int64_t>(formula);
  return typed_kernels;
}

constexpr ElementwiseKernels with_strings(ElementwiseKernels typed_kernels, auto formula) {
  typed_kernels.string = kernel_for<std::string>(formula);
  return typed_kernels;
}

constexpr ElementwiseKernels for_numbers(auto formula) { return with_integers(for_floats(formula), formula); }

constexpr ElementwiseKernels for_values(auto formula) {
  ElementwiseKernels typed_kernels = with_strings(for_numbers(formula), formula);
  typed_kernels.boolean = kernel_for<bool>(formula);
  return typed_kernels;
}

}  // namespace gradscope::ops
