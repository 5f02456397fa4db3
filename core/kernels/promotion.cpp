#include "core/kernels/promotion.h"

namespace gradscope::kernels {
namespace {

template <class To, class From>
To convert(From x) {
  if constexpr (Half<To>) {
    return To::nearest(x);
  } else {
    return static_cast<To>(x);  // NOLINT(bugprone-signed-char-misuse): an int8 is a number, and keeps its sign.
  }
}

template <class To, class From, To (*kConvert)(From) = convert<To, From>>
void conversion_kernel(const void* const* in, void* out, size_t count, float /*parameter*/) {
  const auto* from = static_cast<const From*>(in[0]);
  auto* to = static_cast<To*>(out);
#ifdef __clang__
#pragma clang loop vectorize(assume_safety) vectorize_width(sizeof(To) + sizeof(From) > 8 ? 2 : 8) unroll(disable)
#endif
  for (size_t i = 0; i < count; ++i) to[i] = kConvert(from[i]);
}

struct Conversions {
  ElementwiseKernel promoting = nullptr;
  ElementwiseKernel demoting = nullptr;
};

Conversions conversions_of(DType stored) {
  Conversions found;
  visit_among<Float16, BFloat16, uint8_t, int8_t, uint16_t, int16_t, uint32_t, uint64_t>(stored, [&]<class T>() {
    using Integer = std::conditional_t<sizeof(T) < sizeof(int32_t), int32_t, int64_t>;
    using Wide = std::conditional_t<Half<T>, float, Integer>;
    found = {conversion_kernel<Wide, T>, conversion_kernel<T, Wide>};
  });
  return found;
}

void convert_all(ElementwiseKernel function, const Tensor& from, Tensor& to) {
  const void* elements = from.data();
  function(&elements, to.mutable_data(), static_cast<size_t>(from.size()), 0);
}

}  // namespace

ElementwiseKernel promoting_kernel(DType stored) { return conversions_of(stored).promoting; }
ElementwiseKernel demoting_kernel(DType stored) { return conversions_of(stored).demoting; }

ElementwiseKernel rounding_kernel(DType half) {
  return half == DType::float16 ? conversion_kernel<float, float, Float16::rounded>
                                : conversion_kernel<float, float, BFloat16::rounded>;
}

void promote(const Tensor& stored, Tensor& wide) { convert_all(promoting_kernel(stored.dtype()), stored, wide); }
void demote(const Tensor& wide, Tensor& stored) { convert_all(demoting_kernel(stored.dtype()), wide, stored); }

Tensor promoted(const Tensor& tensor) {
  if (!tensor || !kPromoted.contains(tensor.dtype())) return tensor;
  Tensor wide(gradscope::promoted(tensor.dtype()), tensor.shape());
  promote(tensor, wide);
  return wide;
}

Tensor demoted(const Tensor& tensor, DType stored) {
  if (tensor.dtype() == stored) return tensor;
  Tensor narrow(stored, tensor.shape());
  demote(tensor, narrow);
  return narrow;
}

}  // namespace gradscope::kernels
