#pragma once

#include <bit>
#include <cstdint>

// This file has the two 16-bit float types. A float32 is rounded to the nearest 16-bit number, a tie goes to the even
// one, and a number that is too large becomes infinity. The conversions compute every case and then select one, with no
// branches, so that the compiler can vectorise them.
namespace gradscope {

inline constexpr uint32_t kFloatSign = 0x80000000;
/// The bits of infinity, which are also the mask of the exponent.
inline constexpr uint32_t kFloatInfinity = 0x7F800000;

/// IEEE 754's binary16: a sign, 5 bits of exponent and 10 of fraction.
struct Float16 {
  static constexpr int kFractionBits = 10;
  static constexpr float kLargest = 65504;
  static constexpr float kSmallestNormal = 0x1p-14F;

  uint16_t bits;

  static constexpr Float16 nearest(float x) {
    const uint32_t size = std::bit_cast<uint32_t>(x) & ~kFloatSign;
    const auto magnitude = std::bit_cast<float>(size);
    // The last bit of 0.5F is worth the same as that of a float16 subnormal, so the addition does the rounding.
    const uint32_t subnormal = std::bit_cast<uint32_t>(magnitude + 0.5F) - std::bit_cast<uint32_t>(0.5F);
    const uint32_t normal = (size - kBiasGap + 0xFFF + ((size >> kDropped) & 1U)) >> kDropped;
    uint32_t result = magnitude < kSmallestNormal ? subnormal : normal;
    result = magnitude >= kOverflow ? 0x7C00 : result;
    result = size > kFloatInfinity ? 0x7E00 : result;
    return {static_cast<uint16_t>(result | ((std::bit_cast<uint32_t>(x) & kFloatSign) >> 16U))};
  }

  /// Returns the same as `float(nearest(x))`, in fewer operations.
  static constexpr float rounded(float x) {
    const uint32_t size = std::bit_cast<uint32_t>(x) & ~kFloatSign;
    const auto magnitude = std::bit_cast<float>(size);
    const auto power = std::bit_cast<uint32_t>(magnitude < kSmallestNormal ? kSmallestNormal : magnitude);
    // The last bit of `large` is worth the same as that of the result, so adding and subtracting it rounds.
    const auto large = std::bit_cast<float>((power & kFloatInfinity) + (kDropped << 23U));
    const auto result = std::bit_cast<uint32_t>((magnitude + large) - large);
    return std::bit_cast<float>((magnitude >= kOverflow ? kFloatInfinity : result) |
                                (std::bit_cast<uint32_t>(x) & kFloatSign));
  }

  constexpr explicit operator float() const {
    const uint32_t wide = uint32_t{bits} << 16U;
    const uint32_t normal = ((wide & ~kFloatSign) >> 3U) + kBiasGap;
    const auto subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(normal + (1U << 23U)) - kSmallestNormal);
    uint32_t result = std::bit_cast<float>(normal) < kSmallestNormal ? subnormal : normal;
    result = std::bit_cast<float>(normal) > kLargest ? normal + kBiasGap : result;
    return std::bit_cast<float>(result | (wide & kFloatSign));
  }

 private:
  /// A float32 has `kDropped` more bits of fraction, and the bias of its exponent is larger by `kBiasGap`.
  static constexpr uint32_t kDropped = 13;
  static constexpr uint32_t kBiasGap = (127U - 15U) << 23U;
  /// Numbers from here up round to infinity. It lies halfway between `kLargest` and the next power of two.
  static constexpr float kOverflow = 65520;
};

/// The upper half of a float: a sign, 8 bits of exponent and 7 of fraction.
struct BFloat16 {
  static constexpr int kFractionBits = 7;
  static constexpr float kLargest = 0x1.FEp127F;

  uint16_t bits;

  static constexpr BFloat16 nearest(float x) {
    return {static_cast<uint16_t>(std::bit_cast<uint32_t>(rounded(x)) >> 16U)};
  }

  static constexpr float rounded(float x) {
    const auto all = std::bit_cast<uint32_t>(x);
    const bool is_nan = (all & ~kFloatSign) > kFloatInfinity;
    return std::bit_cast<float>((is_nan ? all | 0x400000U : all + 0x7FFF + ((all >> 16U) & 1U)) & 0xFFFF0000U);
  }

  constexpr explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16U); }
};

template <class T>
concept Half = requires { T::kFractionBits; };

}  // namespace gradscope
