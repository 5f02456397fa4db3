#include "core/kernels/reduce.h"

#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "core/kernels/copy.h"

namespace gradscope::kernels {
namespace {

/// The unsigned version of an integer `T`, whose arithmetic wraps on overflow. A float type stays as it is.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

/// The highest value of `T`, which is infinity for a float type.
template <class T, class Limits = std::numeric_limits<T>>
constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
template <class T, class Limits = std::numeric_limits<T>>
constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();

template <Reduction kind, class T>
constexpr T identity() {
  if (kind == Reduction::max) return kLowest<T>;
  if (kind == Reduction::min) return kHighest<T>;
  return kind == Reduction::sum ? 0 : 1;
}

template <Reduction kind, class T>
T combine(T a, T b) {
  if constexpr (kind == Reduction::sum) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  } else if constexpr (kind == Reduction::product) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
  } else {
    // A NaN in `a` is kept, since `beats` is then false. `b != b` tests for NaN, and works for integers too.
    const bool beats = kind == Reduction::max ? b > a : b < a;
    const T winner = beats ? b : a;
    return b != b ? b : winner;
  }
}

/// A line is reduced with this many independent accumulators, which stay in SIMD registers. More would only add code.
constexpr size_t kLanes = 8;

template <Reduction kind, class T>
T fold_line(const T* line, size_t count) {
  T result = identity<kind, T>();
  size_t done = 0;
  if (count >= 2 * kLanes) {
    std::array<T, kLanes> lanes;
    lanes.fill(result);
#pragma GCC unroll 1
    for (; done + kLanes <= count; done += kLanes) {
      for (size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = combine<kind>(lanes[lane], line[done + lane]);
    }
    for (const T lane : lanes) result = combine<kind>(result, lane);
  }
#pragma GCC unroll 1
  for (; done < count; ++done) result = combine<kind>(result, line[done]);
  return result;
}

/// Folds `count` rows of `width` elements into one row.
using Fold = void (*)(const void* rows, size_t count, size_t width, void* result);

template <Reduction kind, class T>
void fold_rows(const void* rows, size_t count, size_t width, void* result) {
  const auto* from = static_cast<const T*>(rows);
  auto* to = static_cast<T*>(result);
  if (width == 1) {
    *to = fold_line<kind>(from, count);
    return;
  }
  std::fill_n(to, width, identity<kind, T>());
  for (size_t row = 0; row < count; ++row, from += width) {
    for (size_t i = 0; i < width; ++i) to[i] = combine<kind>(to[i], from[i]);
  }
}

Fold fold_for(Reduction reduction, DType dtype) {
  Fold fold = nullptr;
  visit_number(dtype, [&]<class T>() {
    using enum Reduction;
    constexpr std::array<Fold, 4> kFolds{fold_rows<sum, T>, fold_rows<product, T>, fold_rows<max, T>,
                                         fold_rows<min, T>};
    fold = kFolds[static_cast<size_t>(reduction)];
  });
  return fold;
}

/// A tensor seen as `[outer, length, inner]`, to be reduced or scanned along the middle axis.
struct Blocks {
  size_t outer = 1;
  size_t length = 1;
  size_t inner = 1;
};

/// The view whose middle axis is made of the axes `[begin, end)`.
Blocks split_at(const Dims& dims, size_t begin, size_t end) {
  const auto product = [&](size_t first, size_t last) {
    size_t count = 1;
    for (size_t i = first; i < last; ++i) count *= static_cast<size_t>(dims[i]);
    return count;
  };
  return {product(0, begin), product(begin, end), product(end, dims.size())};
}

/// Folds the middle axis in chunks, then folds the chunks' results, and so on. No running result takes more than
/// `kChain` elements, so the rounding error of a sum grows with the logarithm of its length.
/// The pass that finishes the whole reduction writes to `to`, and earlier passes write to temporary tensors.
Tensor fold_blocks(Fold fold, Tensor from, Blocks blocks, const Tensor& to) {
  constexpr size_t kChain = 64;
  const size_t chunk = blocks.inner == 1 ? kChain * kLanes : kChain;
  const size_t row_bytes = blocks.inner * size_of(from.dtype());
  while (blocks.length > 1) {
    const size_t chunks = (blocks.length + chunk - 1) / chunk;
    const auto count = static_cast<int64_t>(blocks.outer * chunks * blocks.inner);
    Tensor folded = count == to.size() ? to : Tensor(from.dtype(), {count});
    const auto* reading = from.data<std::byte>();
    auto* writing = folded.mutable_data<std::byte>();
    for (size_t block = 0; block < blocks.outer; ++block) {
      for (size_t first = 0; first < blocks.length; first += chunk, writing += row_bytes) {
        const size_t rows = std::min(chunk, blocks.length - first);
        fold(reading, rows, blocks.inner, writing);
        reading += rows * row_bytes;
      }
    }
    from = std::move(folded);
    blocks.length = chunks;
  }
  return from;
}

/// Reduces each group of adjacent axes in turn. The outermost group goes first, since long rows are reduced fastest.
void fold_axes(Fold fold, Tensor from, AxisSet axes, const Tensor& to) {
  Dims dims = from.shape().dims();
  for (size_t begin = 0; begin < dims.size(); ++begin) {
    if (!axes[begin]) continue;
    size_t end = begin;
    while (end < dims.size() && (axes[end] || dims[end] == 1)) ++end;
    from = fold_blocks(fold, std::move(from), split_at(dims, begin, end), to);
    for (; begin < end; ++begin) dims[begin] = 1;
  }
}

template <class From, class To>
void divide(const Tensor& sums, int64_t count, Tensor& to) {
  std::ranges::transform(sums.elements<From>(), to.mutable_data<To>(),
                         [count](From sum) { return static_cast<To>(sum / static_cast<From>(count)); });
}

/// Scans one block of `length` rows. `step` leads from a row to the next, and is negative in reverse.
template <Reduction kind, class T>
[[gnu::noinline]] void scan_rows(const T* from, T* to, size_t length, ptrdiff_t step, bool exclusive) {
  const ptrdiff_t width = std::abs(step);
  for (ptrdiff_t i = 0; i < width; ++i) to[i] = exclusive ? identity<kind, T>() : from[i];
  for (size_t row = 1; row < length; ++row, from += step, to += step) {
    const T* joining = exclusive ? from : from + step;
    for (ptrdiff_t i = 0; i < width; ++i) to[step + i] = combine<kind>(to[i], joining[i]);
  }
}

template <Reduction kind>
void scan(const Tensor& from, const ScanOptions& options, Tensor& to) {
  if (from.size() == 0) return;
  const auto axis = static_cast<size_t>(from.shape().axis(options.axis));
  const Blocks blocks = split_at(from.shape().dims(), axis, axis + 1);
  const auto step = static_cast<ptrdiff_t>(blocks.inner) * (options.reverse ? -1 : 1);
  visit_number(from.dtype(), [&]<class T>() {
    for (size_t block = 0; block < blocks.outer; ++block) {
      const size_t start = (block * blocks.length + (options.reverse ? blocks.length - 1 : 0)) * blocks.inner;
      scan_rows<kind>(from.data<T>() + start, to.mutable_data<T>() + start, blocks.length, step, options.exclusive);
    }
  });
}

}  // namespace

void reduce(Reduction reduction, const Tensor& from, AxisSet axes, Tensor& to) {
  const Fold fold = fold_for(reduction, from.dtype());
  if (from.size() == to.size()) {
    if (from.storage() != to.storage()) copy_elements(from, 0, to, 0, to.size());
  } else if (from.size() == 0) {
    fold(from.data(), 0, static_cast<size_t>(to.size()), to.mutable_data());
  } else {
    fold_axes(fold, from, axes, to);
  }
}

void average(const Tensor& from, AxisSet axes, Tensor& to) {
  if (to.size() == 0) return;
  const int64_t count = from.size() / to.size();
  if (kFloats.contains(to.dtype())) {
    reduce(Reduction::sum, from, axes, to);
    visit_among<float, double>(to.dtype(), [&]<class T>() { divide<T, T>(to, count, to); });
  } else if (count == 0) {
    fill_zeros(to);
  } else {
    // The mean fits 32 bits even where the sum does not.
    Tensor sums(DType::int64, to.shape());
    reduce(Reduction::sum, Tensor::of<int64_t>(from.shape(), from.integers()), axes, sums);
    visit_among<int32_t, int64_t>(to.dtype(), [&]<class T>() { divide<int64_t, T>(sums, count, to); });
  }
}

void euclidean_norm(const Tensor& from, AxisSet axes, Tensor& to) {
  Tensor terms(DType::float64, from.shape());
  auto* term = terms.mutable_data<double>();
  visit_number(from.dtype(), [&]<class T>() {
    std::ranges::transform(from.elements<T>(), term, [](T x) { return std::abs(static_cast<double>(x)); });
  });
  Dims kept = from.shape().dims();
  for (size_t i = 0; i < kept.size(); ++i) kept[i] = axes[i] ? 1 : kept[i];

  // Elements are divided by a power of two near the largest one, which is exact and keeps the squares in range.
  Tensor units(DType::float64, kept);
  reduce(Reduction::max, terms, axes, units);
  std::ranges::transform(units.elements<double>(), units.mutable_data<double>(), [](double largest) {
    return largest > 0 && std::isfinite(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1.0;
  });
  Tensor unit_of_each(DType::float64, from.shape());
  copy_broadcast(units, unit_of_each);
  std::ranges::transform(terms.elements<double>(), unit_of_each.elements<double>(), term,
                         [](double x, double unit) { return (x / unit) * (x / unit); });
  Tensor sums(DType::float64, kept);
  reduce(Reduction::sum, terms, axes, sums);
  visit_number(to.dtype(), [&]<class T>() {
    std::ranges::transform(sums.elements<double>(), units.elements<double>(), to.mutable_data<T>(),
                           [](double sum, double unit) {
                             const double norm = std::sqrt(sum) * unit;
                             return norm >= static_cast<double>(kHighest<T>) ? kHighest<T> : static_cast<T>(norm);
                           });
  });
}

void running_sum(const Tensor& from, const ScanOptions& options, Tensor& to) {
  scan<Reduction::sum>(from, options, to);
}

void running_product(const Tensor& from, const ScanOptions& options, Tensor& to) {
  scan<Reduction::product>(from, options, to);
}

}  // namespace gradscope::kernels
