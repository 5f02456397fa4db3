#include "core/kernels/random.h"

#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "core/kernels/promotion.h"

namespace gradscope::kernels {
namespace {

/// Each element may use this many 32-bit words, and each call advances the stream by this many blocks per element.
constexpr uint64_t kReserve = 256;

uint32_t low(uint64_t bits) { return static_cast<uint32_t>(bits); }
uint32_t high(uint64_t bits) { return static_cast<uint32_t>(bits >> 32U); }

/// Advances the stream. The position and the second seed are the low and high halves of one 128-bit counter.
void skip(RandomStream& stream, uint64_t blocks) {
  stream.position += blocks;
  if (stream.position < blocks) ++stream.seed2;
}

class Philox {
 public:
  explicit Philox(RandomStream stream) : stream_(stream) {}

  /// Returns a number in [0, 1), by using random bits as the mantissa of a number in [1, 2) and subtracting 1.
  template <class T>
  T uniform() {
    if constexpr (std::is_same_v<T, float>) {
      return std::bit_cast<float>(0x3F800000U | (word() & 0x7FFFFFU)) - 1;
    } else {
      const uint64_t upper = 0x3FF00000U | (word() & 0xFFFFFU);
      return std::bit_cast<double>(upper << 32U | word()) - 1;
    }
  }

  /// Returns two normally distributed numbers, made by the Box–Muller transform.
  template <class T>
  std::array<T, 2> normal_pair() {
    const T radius = std::sqrt(-2 * std::log(std::max(uniform<T>(), static_cast<T>(1e-7))));
    const auto angle = static_cast<T>(2 * std::numbers::pi * uniform<T>());
    return {radius * std::sin(angle), radius * std::cos(angle)};
  }

  uint32_t word() {
    if (used_ == block_.size()) next_block();
    return block_[used_++];
  }

  uint64_t two_words() {
    const uint64_t lower = word();
    return uint64_t{word()} << 32U | lower;
  }

 private:
  [[gnu::noinline]] void next_block() {
    block_ = {low(stream_.position), high(stream_.position), low(stream_.seed2), high(stream_.seed2)};
    std::array key{low(stream_.seed), high(stream_.seed)};
    for (int round = 0; round < 10; ++round) {
      const uint64_t first = uint64_t{0xD2511F53} * block_[0];
      const uint64_t second = uint64_t{0xCD9E8D57} * block_[2];
      block_ = {high(second) ^ block_[1] ^ key[0], low(second), high(first) ^ block_[3] ^ key[1], low(first)};
      key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
    }
    skip(stream_, 1);
    used_ = 0;
  }

  RandomStream stream_;
  std::array<uint32_t, 4> block_{};
  size_t used_ = 4;
};

template <class T>
void fill_normal(Philox generator, std::span<T> out, bool truncates) {
  for (size_t filled = 0; filled < out.size();) {
    for (const T number : generator.normal_pair<T>()) {
      if (filled < out.size() && (!truncates || std::abs(number) < 2)) out[filled++] = number;
    }
  }
}

template <class T>
void fill(Distribution distribution, RandomStream stream, std::span<T> out) {
  if (distribution == Distribution::uniform) {
    Philox generator(stream);
    for (T& number : out) number = generator.uniform<T>();
    return;
  }
  // Rejection sampling uses an unknown number of words, so each group of elements starts at its own stream position.
  const bool truncates = distribution == Distribution::truncated_normal;
  const size_t group = truncates ? 16 / sizeof(T) : out.size();
  for (size_t first = 0; first < out.size(); first += group, skip(stream, group * kReserve / 4)) {
    fill_normal(Philox(stream), out.subspan(first, std::min(group, out.size() - first)), truncates);
  }
}

/// Fills a half-precision tensor. Rounding could take a uniform number up to 1, so as in TensorFlow such a number is
/// built from the lowest random bits instead.
uint64_t fill_halves(Distribution distribution, RandomStream stream, Tensor& out) {
  Tensor singles(DType::float32, out.shape());
  const std::span numbers(singles.mutable_data<float>(), static_cast<size_t>(singles.size()));
  fill(distribution, stream, numbers);
  if (distribution == Distribution::uniform) {
    const float shift = std::ldexp(1.0F, fraction_bits(DType::float32) - fraction_bits(out.dtype()));
    for (float& number : numbers) number = (number * shift) - std::floor(number * shift);
  }
  demote(singles, out);
  return stream.position + (numbers.size() * kReserve);
}

}  // namespace

RandomStream stream_of_seeds(uint64_t first, uint64_t second) {
  Philox mixer({.seed = 0x02461E293EC8F720, .seed2 = second, .position = first});
  const uint64_t key = mixer.two_words();
  return {.seed = key, .seed2 = mixer.two_words(), .position = 0};
}

uint64_t fill_random_integers(RandomStream stream, int64_t least, uint64_t count, Tensor& out) {
  Philox generator(stream);
  const bool is_long = size_of(out.dtype()) == sizeof(uint64_t);
  for (int64_t i = 0; i < out.size(); ++i) {
    const uint64_t bits = is_long ? generator.two_words() : generator.word();
    const uint64_t number = static_cast<uint64_t>(least) + (count == 0 ? bits : bits % count);
    if (is_long) {
      out.mutable_data<uint64_t>()[i] = number;
    } else {
      out.mutable_data<uint32_t>()[i] = low(number);
    }
  }
  return stream.position + static_cast<uint64_t>(out.size()) * kReserve;
}

uint64_t fill_random(Distribution distribution, RandomStream stream, Tensor& out) {
  if (kHalves.contains(out.dtype())) return fill_halves(distribution, stream, out);
  visit_float(out.dtype(), [&]<class T>() {
    fill(distribution, stream, std::span(out.mutable_data<T>(), static_cast<size_t>(out.size())));
  });
  return stream.position + static_cast<uint64_t>(out.size()) * kReserve;
}

}  // namespace gradscope::kernels
