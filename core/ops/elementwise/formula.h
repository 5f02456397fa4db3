#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include "core/base/elementwise_kernel.h"

// Turns a formula, which is a generic lambda over single elements, into an op's loops:
//
//     .kernel(for_numbers([](auto x, auto y) { return wrapping(x) - wrapping(y); }))
namespace gradscope::ops {

/// An integer as unsigned, so that sums and products of it wrap instead of overflowing. Anything else as it is.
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

/// A wasm engine checks its stack on every turn of a loop, which costs as much as a sum of four floats.
template <class T>
inline constexpr int kVectorsPerTurn = std::same_as<T, float> ? 4 : 1;

// `out` is either one of the operands or apart from them all, so no step depends on another. Left to find that out at
// run time, the compiler would take a scalar path whenever an op works in place. A formula that can fail stays scalar,
// which is not worth a warning.
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif
template <class Formula, class Out, class... In>
void formula_kernel(const void* const* operands, void* out, size_t count, float parameter) {
  const auto run = [count, parameter](Out* results, const In*... in) {
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) interleave_count(kVectorsPerTurn<Out>) unroll(disable)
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

/// The loop of a formula of one or two `T`, or of a bool and two `T`. It yields `T`, unless the formula yields bool.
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

/// For a formula of one or two floats and then a Parameter.
template <class Formula>
constexpr ElementwiseKernels for_floats_and_parameter(Formula /*formula*/) {
  if constexpr (std::invocable<Formula, float, Parameter>) {
    return {.float32 = formula_kernel<Formula, float, float>, .float64 = formula_kernel<Formula, double, double>};
  } else {
    return {.float32 = formula_kernel<Formula, float, float, float>,
            .float64 = formula_kernel<Formula, double, double, double>};
  }
}

/// For an op whose formula for integers is another than that for floats.
constexpr ElementwiseKernels with_integers(ElementwiseKernels functions, auto formula) {
  functions.int32 = kernel_for<int32_t>(formula);
  functions.int64 = kernel_for<int64_t>(formula);
  return functions;
}

constexpr ElementwiseKernels with_strings(ElementwiseKernels functions, auto formula) {
  functions.string = kernel_for<std::string>(formula);
  return functions;
}

constexpr ElementwiseKernels for_numbers(auto formula) { return with_integers(for_floats(formula), formula); }

constexpr ElementwiseKernels for_values(auto formula) {
  ElementwiseKernels functions = with_strings(for_numbers(formula), formula);
  functions.boolean = kernel_for<bool>(formula);
  return functions;
}

}  // namespace gradscope::ops
