#include "core/kernels/optimizers.h"

#include <bit>
#include <cmath>
#include <vector>

// These are hand-written loops, since an Eigen expression cannot update several arrays in one pass.
namespace gradscope::kernels {
namespace {

template <class T>
[[gnu::noinline]] void subtract_scaled(T* x, const T* gradient, size_t count, T rate) {
  for (size_t i = 0; i < count; ++i) x[i] -= rate * gradient[i];
}

/// Groups the rows that have the same offset into linked lists. Its hash table is reused from call to call.
class RowsByOffset {
 public:
  struct Place {
    int32_t offset;
    size_t row;
  };

  /// Groups the rows by their offsets, and leaves out rows with a negative offset.
  void find(std::span<const int32_t> offsets) {
    latest_.assign(std::bit_ceil(2 * offsets.size()), {.offset = -1, .row = 0});
    next_.assign(offsets.size(), 0);
    firsts_.clear();
    for (size_t row = 0; row < offsets.size(); ++row) {
      if (offsets[row] < 0) continue;
      Place& latest = entry_for(offsets[row]);
      if (latest.offset < 0) {
        firsts_.push_back({offsets[row], row});
      } else {
        next_[latest.row] = row;
      }
      latest = {offsets[row], row};
    }
  }

  std::span<const Place> firsts() const { return firsts_; }
  /// Returns the next row with the same offset, or 0 if there is none.
  size_t after(size_t row) const { return next_[row]; }

 private:
  Place& entry_for(int32_t offset) {
    constexpr uint64_t kHashMultiplier = 0x9E3779B97F4A7C15;
    for (auto probe = static_cast<size_t>((static_cast<uint64_t>(offset) * kHashMultiplier) >> 32U);; ++probe) {
      Place& entry = latest_[probe & (latest_.size() - 1)];
      if (entry.offset < 0 || entry.offset == offset) return entry;
    }
  }

  std::vector<Place> latest_;
  std::vector<Place> firsts_;
  std::vector<size_t> next_;
};

}  // namespace

void descend(Tensor& variable, const Tensor& gradient, double rate) {
  visit_float(variable.dtype(), [&]<class T>() {
    subtract_scaled(variable.mutable_data<T>(), gradient.data<T>(), static_cast<size_t>(gradient.size()),
                    static_cast<T>(rate));
  });
}

void descend_rows(Tensor& variable, const Tensor& offsets, const Tensor& rows, double rate) {
  if (!std::isfinite(rate)) {
    // Such a rate turns even a zero gradient into NaN, so no row is left as it was.
    Tensor dense = Tensor::zeros(variable.dtype(), variable.shape());
    descend_rows(dense, offsets, rows, -1);
    descend(variable, dense, rate);
    return;
  }
  const auto width = static_cast<size_t>(rows.size() / std::max<int64_t>(offsets.size(), 1));
  thread_local RowsByOffset groups;
  groups.find(offsets.elements<int32_t>());
  visit_float(variable.dtype(), [&]<class T>() {
    thread_local std::vector<T> sum;
    for (const auto [offset, first] : groups.firsts()) {
      const T* gradient = rows.data<T>() + first * width;
      // Rows with the same offset are summed first, so that the result rounds as it does with a dense gradient.
      if (groups.after(first) != 0) {
        sum.assign(gradient, gradient + width);
        for (size_t row = groups.after(first); row != 0; row = groups.after(row)) {
          subtract_scaled(sum.data(), rows.data<T>() + row * width, width, T{-1});
        }
        gradient = sum.data();
      }
      subtract_scaled(variable.mutable_data<T>() + offset, gradient, width, static_cast<T>(rate));
    }
  });
}

void descend(Tensor& variable, Tensor& velocity, const Tensor& gradient, const Momentum& settings) {
  visit_float(variable.dtype(), [&]<class T>() {
    const auto rate = static_cast<T>(settings.rate);
    const auto decay = static_cast<T>(settings.decay);
    const bool nesterov = settings.nesterov;
    T* x = variable.mutable_data<T>();
    T* v = velocity.mutable_data<T>();
    for (const T g : gradient.elements<T>()) {
      const T speed = *v * decay + g;
      *v++ = speed;
      *x++ -= rate * (nesterov ? g + speed * decay : speed);
    }
  });
}

void descend(Tensor& variable, Tensor& mean, Tensor& mean_square, const Tensor& gradient, const Adam& settings) {
  visit_float(variable.dtype(), [&]<class T>() {
    const auto rate = static_cast<T>(settings.rate);
    const auto beta1 = static_cast<T>(settings.beta1);
    const auto beta2 = static_cast<T>(settings.beta2);
    const auto epsilon = static_cast<T>(settings.epsilon);
    const bool nesterov = settings.nesterov;
    T* x = variable.mutable_data<T>();
    T* m = mean.mutable_data<T>();
    T* v = mean_square.mutable_data<T>();
    for (const T g : gradient.elements<T>()) {
      const T first = *m + (g - *m) * (1 - beta1);
      const T second = *v + (g * g - *v) * (1 - beta2);
      *m++ = first;
      *v++ = second;
      *x++ -= rate * (nesterov ? g * (1 - beta1) + first * beta1 : first) / (std::sqrt(second) + epsilon);
    }
  });
}

}  // namespace gradscope::kernels
