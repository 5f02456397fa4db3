#include "core/kernels/broadcast.h"

#include <algorithm>
#include <cstring>

namespace gradscope::kernels {
namespace {

template <class Word>
void repeat_word(const std::byte* element, std::byte* to, size_t count) {
  Word word;
  std::memcpy(&word, element, sizeof word);
  for (size_t i = 0; i < count; ++i) std::memcpy(to + (i * sizeof word), &word, sizeof word);
}

/// Writes one element of `width` bytes `count` times.
void repeat(const std::byte* element, size_t width, std::byte* to, size_t count) {
  if (width == sizeof(uint32_t)) {
    repeat_word<uint32_t>(element, to, count);
  } else if (width == sizeof(uint64_t)) {
    repeat_word<uint64_t>(element, to, count);
  } else if (width == sizeof(uint16_t)) {
    repeat_word<uint16_t>(element, to, count);
  } else {
    repeat_word<uint8_t>(element, to, count);
  }
}

}  // namespace

BroadcastReader::BroadcastReader(DType dtype, const Shape& from, const Shape& to) : width_(size_of(dtype)) {
  size_t stride = width_;
  axes_[0] = {.size = 1, .stride = width_};
  for (int64_t axis = -1; axis >= -to.rank(); --axis) {
    const auto size = static_cast<size_t>(to[axis]);
    if (size == 1) continue;
    const bool repeats = -axis > from.rank() || from[axis] == 1;
    if (rank_ > 0 && (axes_[rank_ - 1].stride == 0) == repeats) {
      axes_[rank_ - 1].size *= size;
    } else {
      axes_[rank_++] = {.size = size, .stride = repeats ? 0 : stride};
    }
    if (!repeats) stride *= size;
  }
  rank_ = std::max<size_t>(rank_, 1);
}

size_t BroadcastReader::period() const {
  if (axes_[rank_ - 1].stride != 0 || rank_ > 2) return 0;
  return rank_ == 1 ? 1 : axes_[0].size;
}

const std::byte* BroadcastReader::read(const std::byte* elements, size_t first, size_t count, std::byte* buffer) const {
  std::array<size_t, kMaxAxes> position;
  const std::byte* at = elements;
#pragma GCC unroll 1
  for (size_t i = 0; i < rank_; first /= axes_[i++].size) {
    position[i] = first % axes_[i].size;
    at += position[i] * axes_[i].stride;
  }
  if (count == 1 || (axes_[0].stride != 0 && axes_[0].size - position[0] >= count)) return at;

  for (std::byte* to = buffer; count > 0;) {
    size_t steps = std::min(count, axes_[0].size - position[0]);
    if (axes_[0].stride == 0) {
      repeat(at, width_, to, steps);
    } else {
      std::memcpy(to, at, steps * width_);
    }
    to += steps * width_;
    count -= steps;
    // Advances the position, and carries into the next axis when one reaches its end.
    for (size_t i = 0; i < rank_; ++i, steps = 1) {
      position[i] += steps;
      at += steps * axes_[i].stride;
      if (position[i] < axes_[i].size) break;
      position[i] = 0;
      at -= axes_[i].size * axes_[i].stride;
    }
  }
  return buffer;
}

size_t block_size_for(std::span<const BroadcastReader> readers, size_t most) {
  size_t longest = 1;
  for (const BroadcastReader& reader : readers) {
    if (reader.period() <= most) longest = std::max(longest, reader.period());
  }
  return most - (most % longest);
}

}  // namespace gradscope::kernels
