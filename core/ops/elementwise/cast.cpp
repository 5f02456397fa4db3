#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include "core/kernels/elementwise.h"
#include "core/kernels/promotion.h"
#include "core/ops/elementwise/define.h"

namespace gradscope::ops {
namespace {

/// Converts one element. As in TensorFlow on x86, NaN or an out-of-range float becomes the smallest int32 or int64. The
/// narrower integer types take the low bits of that result.
template <class To>
struct ConvertTo {
  template <class From>
  To operator()(From x) const {
    if constexpr (std::floating_point<From> && std::signed_integral<To>) {
      constexpr auto kSmallest = static_cast<From>(std::numeric_limits<To>::min());
      return static_cast<To>(std::abs(x) < -kSmallest ? x : kSmallest);
    } else if constexpr (std::floating_point<From> && std::same_as<To, uint64_t>) {
      if (x >= From{0x1p63}) return x < From{0x1p64} ? static_cast<To>(x) : 0;
      return static_cast<To>(ConvertTo<int64_t>()(x));
    } else {
      return static_cast<To>(x);
    }
  }
};

/// Clears the lowest `count` bits of a float, so that converting it to a narrower float truncates instead of rounding.
template <class Bits>
struct DropBits {
  template <class T>
  T operator()(T x, Parameter count) const {
    const auto dropped = static_cast<int>(count.value);
    return std::isnan(x) ? x : std::bit_cast<T>(static_cast<Bits>(std::bit_cast<Bits>(x) >> dropped << dropped));
  }
};

Tensor truncated(const Tensor& x, DType to) {
  const int count = fraction_bits(x.dtype()) - fraction_bits(to);
  if (count <= 0 || kHalves.contains(x.dtype())) return x;
  Tensor result(x.dtype(), x.shape());
  const ElementwiseKernel function = x.dtype() == DType::float32 ? formula_kernel<DropBits<uint32_t>, float, float>
                                                                 : formula_kernel<DropBits<uint64_t>, double, double>;
  kernels::apply_elementwise(function, {&x, 1}, result, static_cast<float>(count));
  return result;
}

template <class Action>
void visit_castable(DType dtype, Action action) {
  visit_among<float, double, int32_t, int64_t, bool>(dtype, action);
}

/// Returns the kernel that casts between two different computed dtypes, or between float32 or float64 and uint64.
ElementwiseKernel cast_elements(DType from, DType to) {
  ElementwiseKernel function = nullptr;
  if (from == DType::uint64) {
    visit_float(to, [&]<class To>() { function = formula_kernel<ConvertTo<To>, To, uint64_t>; });
  } else if (to == DType::uint64) {
    visit_float(from, [&]<class From>() { function = formula_kernel<ConvertTo<uint64_t>, uint64_t, From>; });
  } else {
    visit_castable(from, [&]<class From>() {
      visit_castable(to, [&]<class To>() {
        if constexpr (!std::same_as<From, To>) function = formula_kernel<ConvertTo<To>, To, From>;
      });
    });
  }
  return function;
}

/// Returns the dtype in which one side of a cast is computed. A uint64 is normally promoted to int64, but that would
/// change its value in a cast to or from a float.
DType computed_dtype(DType dtype, DType other_end) {
  return dtype == DType::uint64 && kFloats.contains(other_end) ? dtype : promoted(dtype);
}

/// Promotes, casts and demotes, leaving out the steps that change nothing.
void cast_kernel(KernelContext& k) {
  Tensor& y = k.output();
  const DType from = k.input(0).dtype();
  const DType to = y.dtype();
  if (from == to) {
    k.output_from(0);
    return;
  }
  const bool truncates = k.attr<bool>("Truncate") && kFloats.contains(from) && kFloats.contains(to);
  Tensor x = truncates ? truncated(k.input(0), to) : k.input(0);
  const auto advance = [&](DType dtype, ElementwiseKernel function) {
    Tensor next = dtype == to ? y : Tensor(dtype, y.shape());
    kernels::apply_elementwise(function, {&x, 1}, next, 0);
    x = std::move(next);
  };
  const DType source = computed_dtype(from, to);
  const DType target = computed_dtype(to, from);
  if (source != from) advance(source, kernels::promoting_kernel(from));
  if (target != source) advance(target, cast_elements(source, target));
  if (to != target) advance(to, kernels::demoting_kernel(to));
}

bool keeps_kind_of_number(const Node& node) {
  const auto both_among = [&](DTypeSet kind) {
    return kind.contains(node.inputs[0].dtype()) && kind.contains(node.outputs[0].dtype);
  };
  return both_among(kFloats) || both_among(kIntegers | kSmallIntegers);
}

}  // namespace

Output cast(const Scope& scope, const Input& x, DType dtype) {
  return scope.add_op("Cast", {x}, {{"DstT", dtype}}).output();
}

void define_cast_ops(Registry& registry) {
  registry.define("Cast", "x as another dtype. Floats become integers by rounding toward zero.")
      .signature("x: SrcT", "y: DstT")
      .type("SrcT", kFixedWidth)
      .type("DstT", kFixedWidth)
      .flag("Truncate")
      .shape(same_shape)
      .takes_stored_dtypes()
      .kernel(cast_kernel)
      .layout({.tensors = 0b1})
      .overwrites(0)
      .never_fails()
      .gradient([](const Backward& b) {
        const DType from = b.input().dtype();
        return from == b.output().dtype() ? b.dy() : cast(b.scope, b.dy(), from);
      })
      .no_gradient("only a cast from float to float, or from integer to integer, has one", keeps_kind_of_number);
}

}  // namespace gradscope::ops
