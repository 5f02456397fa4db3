#include <bit>
#include <cmath>
#include <limits>

#include "core/kernels/elementwise.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

/// NaN, and a float that an integer type cannot hold, give its smallest value, as in TensorFlow on x86.
template <class To>
struct ConvertTo {
  template <class From>
  To operator()(From x) const {
    if constexpr (std::floating_point<From> && std::signed_integral<To>) {
      constexpr auto kSmallest = static_cast<From>(std::numeric_limits<To>::min());
      return static_cast<To>(std::abs(x) < -kSmallest ? x : kSmallest);
    } else {
      return static_cast<To>(x);
    }
  }
};

/// Drops the bits that a float has no room for, where a plain conversion rounds.
struct TruncateToFloat {
  float operator()(double x) const {
    constexpr int kExtraBits = std::numeric_limits<double>::digits - std::numeric_limits<float>::digits;
    const auto truncated = std::bit_cast<double>(std::bit_cast<uint64_t>(x) >> kExtraBits << kExtraBits);
    return static_cast<float>(std::isnan(x) ? x : truncated);
  }
};

template <class Action>
void visit_castable(DType dtype, Action action) {
  visit_among<float, double, int32_t, int64_t, bool>(dtype, action);
}

/// Between two different types.
Loop cast_loop(DType from, DType to, bool truncate) {
  if (truncate && from == DType::float64 && to == DType::float32) return formula_loop<TruncateToFloat, float, double>;
  Loop loop = nullptr;
  visit_castable(from, [&]<class From>() {
    visit_castable(to, [&]<class To>() {
      if constexpr (!std::same_as<From, To>) loop = formula_loop<ConvertTo<To>, To, From>;
    });
  });
  return loop;
}

void cast_kernel(KernelContext& k) {
  const DType from = k.input(0).dtype();
  const DType to = k.output().dtype();
  if (from == to) {
    k.output_from(0);
  } else {
    kernels::apply_loop(cast_loop(from, to, k.attr<bool>("Truncate")), k.inputs(), k.output(), 0);
  }
}

bool keeps_kind_of_number(const Node& node) {
  const auto both_among = [&](DTypeSet kind) {
    return kind.contains(node.inputs[0].dtype()) && kind.contains(node.outputs[0].dtype);
  };
  return both_among(kFloats) || both_among(kIntegers);
}

}  // namespace

Output cast(const Scope& scope, const Input& x, DType dtype) {
  return scope.add_op("Cast", {x}, {{"DstT", dtype}}).output();
}

void define_cast_ops(Registry& registry) {
  registry.define("Cast", "x as another dtype. Floats become integers by rounding toward zero.")
      .signature("x: SrcT", "y: DstT")
      .type("SrcT", kNumbersAndBool)
      .type("DstT", kNumbersAndBool)
      .flag("Truncate")
      .shape(same_shape)
      .kernel(cast_kernel)
      .overwrites(0)
      .never_fails()
      .gradient([](const Backward& b) {
        const DType from = b.input().dtype();
        return from == b.output().dtype() ? b.dy() : cast(b.scope, b.dy(), from);
      })
      .no_gradient("only a cast from float to float, or from integer to integer, has one", keeps_kind_of_number);
}

}  // namespace gradscope::ops
