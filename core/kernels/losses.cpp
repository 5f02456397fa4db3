#include "core/kernels/losses.h"

#include <array>
#include <cmath>

#include "core/kernels/reduce.h"
#include "core/kernels/transcendental.h"

namespace gradscope::kernels {
namespace {

/// Combines a row's elements in four independent chains, which the processor can work on at once.
template <class Result, class T, class Combine>
Result fold_row(const T* row, size_t width, Result start, Combine combine) {
  std::array chains{start, start, start, start};
  size_t done = 0;
#pragma GCC unroll 1
  for (; done + chains.size() <= width; done += chains.size()) {
    for (size_t i = 0; i < chains.size(); ++i) chains[i] = combine(chains[i], row[done + i]);
  }
#pragma GCC unroll 1
  for (; done < width; ++done) start = combine(start, row[done]);
  return combine(combine(combine(chains[0], chains[1]), combine(chains[2], chains[3])), start);
}

/// Iterates over rows of logits, and gives each row's exponentials and their total. The exponentials are computed for
/// many rows at once, since a row is often shorter than a few SIMD vectors.
template <class T>
class SoftmaxRows {
 public:
  explicit SoftmaxRows(const Tensor& logits)
      : width(static_cast<size_t>(logits.dim(-1))), unread_(logits.elements<T>()) {
    if (unread_.empty()) return;
    block_size_ = std::min(unread_.size(), std::max(width, kBlock / width * width));
    scratch_ = allocate_block(2 * block_size_ * sizeof(T));
  }

  /// Moves to the next row, or to the first on the first call. Returns false if no row is left.
  [[gnu::noinline]] bool next() {
    if (ahead_ > 0) {
      shifted += width;
      exponentials += width;
    } else if (!read_block()) {
      return false;
    }
    ahead_ -= width;
    total = static_cast<T>(fold_row(exponentials, width, 0.0, [](double a, double b) { return a + b; }));
    return true;
  }

  size_t width;
  /// The row minus its largest element, so that no exponential overflows.
  T* shifted = nullptr;
  T* exponentials = nullptr;
  T total = 0;

 private:
  static constexpr size_t kBlock = 2048;

  bool read_block() {
    ahead_ = std::min(block_size_, unread_.size());
    if (ahead_ == 0) return false;
    shifted = static_cast<T*>(scratch_->data());
    exponentials = shifted + block_size_;
    for (size_t start = 0; start < ahead_; start += width) {
      const T largest = fold_row(&unread_[start], width, unread_[start], [](T a, T b) { return a < b ? b : a; });
      for (size_t i = start; i < start + width; ++i) shifted[i] = unread_[i] - largest;
    }
    const void* operand = shifted;
    kExp[dtype_of<T>](&operand, exponentials, ahead_, 0);
    unread_ = unread_.subspan(ahead_);
    return true;
  }

  std::span<const T> unread_;
  std::shared_ptr<Storage> scratch_;
  size_t block_size_ = 0;
  /// The number of elements in the block that come after the current row.
  size_t ahead_ = 0;
};

template <class T>
[[gnu::noinline]] void write_probabilities(const SoftmaxRows<T>& row, T* to) {
  const T total = row.total;
  for (size_t i = 0; i < row.width; ++i) to[i] = row.exponentials[i] / total;
}

}  // namespace

void softmax(const Tensor& logits, Tensor& probabilities) {
  visit_float(logits.dtype(), [&]<class T>() {
    T* to = probabilities.mutable_data<T>();
    for (SoftmaxRows<T> row(logits); row.next(); to += row.width) write_probabilities(row, to);
  });
}

void log_softmax(const Tensor& logits, Tensor& logarithms) {
  visit_float(logits.dtype(), [&]<class T>() {
    T* to = logarithms.mutable_data<T>();
    for (SoftmaxRows<T> row(logits); row.next(); to += row.width) {
      const T log_total = std::log(row.total);
      for (size_t i = 0; i < row.width; ++i) to[i] = row.shifted[i] - log_total;
    }
  });
}

void cross_entropy(const Tensor& logits, const Tensor& labels, Tensor& losses, Tensor& excess) {
  fill_zeros(losses);
  visit_float(logits.dtype(), [&]<class T>() {
    const T* wanted = labels.data<T>();
    T* loss = losses.mutable_data<T>();
    T* to = excess.mutable_data<T>();
    for (SoftmaxRows<T> row(logits); row.next(); wanted += row.width, to += row.width) {
      write_probabilities(row, to);
      const T log_total = std::log(row.total);
      double sum = 0;
      for (size_t i = 0; i < row.width; ++i) {
        sum += wanted[i] * (log_total - row.shifted[i]);
        to[i] -= wanted[i];
      }
      *loss++ = static_cast<T>(sum);
    }
  });
}

void sparse_cross_entropy(const Tensor& logits, const Dims& labels, Tensor& losses, Tensor& excess) {
  visit_float(logits.dtype(), [&]<class T>() {
    auto label = labels.begin();
    T* loss = losses.mutable_data<T>();
    T* to = excess.mutable_data<T>();
    for (SoftmaxRows<T> row(logits); row.next(); ++label, to += row.width) {
      write_probabilities(row, to);
      to[*label] -= 1;
      *loss++ = std::log(row.total) - row.shifted[*label];
    }
  });
}

void half_sum_of_squares(const Tensor& from, Tensor& to) {
  Tensor halves(from.dtype(), {from.size()});
  visit_float(from.dtype(), [&]<class T>() {
    std::ranges::transform(from.elements<T>(), halves.mutable_data<T>(), [](T x) { return x * x / 2; });
  });
  reduce(Reduction::sum, halves, AxisSet(1), to);
}

}  // namespace gradscope::kernels
