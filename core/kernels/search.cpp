#include "core/kernels/search.h"

#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace gradscope::kernels {
namespace {

template <class Action>
void visit_number_or_bool(DType dtype, Action&& action) {
  visit_among<float, double, int32_t, int64_t, bool>(dtype, action);
}

constexpr int64_t kKeyOfNan = std::numeric_limits<int64_t>::max();

/// Fills `keys` with integers that compare as the elements from `first` on do, so that one sort and one hash table
/// serve every dtype.
[[gnu::noinline]] void read_keys(const Tensor& from, size_t first, Dims& keys) {
  visit_number_or_bool(from.dtype(), [&]<class T>() {
    std::transform(from.data<T>() + first, from.data<T>() + first + keys.size(), keys.begin(), [](T x) -> int64_t {
      if constexpr (std::is_floating_point_v<T>) {
        if (std::isnan(x)) return kKeyOfNan;
        const auto magnitude = std::bit_cast<int64_t>(std::abs(double{x}));
        return x < 0 ? -magnitude : magnitude;
      } else {
        return x;
      }
    });
  });
}

template <class T>
size_t extreme_position(const T* line, size_t length, size_t stride, bool largest) {
  size_t best = 0;
  // Unlike std::isnan, `x != x` serves integers too.
  while (best < length && line[best * stride] != line[best * stride]) ++best;
  if (best == length) return 0;
  T extreme = line[best * stride];
  for (size_t i = best + 1; i < length; ++i) {
    const T x = line[i * stride];
    if (largest ? x > extreme : x < extreme) {
      extreme = x;
      best = i;
    }
  }
  return best;
}

void write_position(Tensor& to, size_t index, size_t position) {
  if (to.dtype() == DType::int32) {
    to.mutable_data<int32_t>()[index] = static_cast<int32_t>(position);
  } else {
    to.mutable_data<int64_t>()[index] = static_cast<int64_t>(position);
  }
}

}  // namespace

void find_extremes(const Tensor& from, int64_t axis, bool largest, Tensor& positions) {
  if (from.size() == 0) return;
  const auto length = static_cast<size_t>(from.dim(axis));
  const auto stride = static_cast<size_t>(from.shape().slice(from.shape().axis(axis) + 1).size());
  const auto count = static_cast<size_t>(positions.size());
  visit_number_or_bool(from.dtype(), [&]<class T>() {
    for (size_t block = 0; block < count; block += stride) {
      for (size_t i = 0; i < stride; ++i) {
        const T* line = from.data<T>() + (block * length) + i;
        write_position(positions, block + i, extreme_position(line, length, stride, largest));
      }
    }
  });
}

void find_largest(const Tensor& from, Tensor& values, Tensor& positions) {
  if (values.size() == 0) return;
  const auto length = static_cast<size_t>(from.dim(-1));
  const auto wanted = static_cast<ptrdiff_t>(values.dim(-1));
  Dims keys(length);
  std::vector<size_t> order(length);
  size_t written = 0;
  for (size_t row = 0; std::cmp_less(row, from.size()); row += length) {
    read_keys(from, row, keys);
    std::iota(order.begin(), order.end(), size_t{0});
    std::ranges::partial_sort(order, order.begin() + wanted,
                              [&](size_t a, size_t b) { return keys[a] == keys[b] ? a < b : keys[a] > keys[b]; });
    for (const size_t position : std::span(order.begin(), order.begin() + wanted)) {
      copy_elements(from, static_cast<int64_t>(row + position), values, static_cast<int64_t>(written), 1);
      write_position(positions, written++, position);
    }
  }
}

Dims find_nonzero(const Tensor& from) {
  Dims positions(static_cast<size_t>(from.size()));
  read_keys(from, 0, positions);
  size_t found = 0;
  for (size_t i = 0; i < positions.size(); ++i) {
    if (positions[i] != 0) positions[found++] = static_cast<int64_t>(i);
  }
  positions.resize(found);
  return positions;
}

Distinct find_distinct(const Tensor& from) {
  const bool is_text = from.dtype() == DType::string;
  Dims keys(static_cast<size_t>(from.size()));
  if (!is_text) read_keys(from, 0, keys);
  Distinct distinct;
  std::unordered_map<std::string_view, int64_t> seen;
  for (size_t i = 0; i < keys.size(); ++i) {
    const std::string_view bytes = is_text ? std::string_view(from.data<std::string>()[i])
                                           : std::string_view(reinterpret_cast<const char*>(&keys[i]), sizeof(int64_t));
    const bool is_nan = kFloats.contains(from.dtype()) && keys[i] == kKeyOfNan;
    const int64_t fresh = std::ssize(distinct.firsts);
    distinct.groups.push_back(is_nan ? fresh : seen.try_emplace(bytes, fresh).first->second);
    if (distinct.groups.back() == fresh) distinct.firsts.push_back(static_cast<int64_t>(i));
  }
  return distinct;
}

void write_positions(const Dims& positions, Tensor& to) {
  for (size_t i = 0; i < positions.size(); ++i) write_position(to, i, static_cast<size_t>(positions[i]));
}

}  // namespace gradscope::kernels
