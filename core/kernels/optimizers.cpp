#include "core/kernels/optimizers.h"

#include <cmath>

// Plain loops: each reads and writes several arrays in one pass, which an Eigen expression cannot.
namespace gradscope::kernels {
namespace {

template <class T>
[[gnu::noinline]] void subtract_scaled(T* x, const T* gradient, size_t count, T rate) {
  for (size_t i = 0; i < count; ++i) x[i] -= rate * gradient[i];
}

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
  visit_float(variable.dtype(), [&]<class T>() {
    const T* row = rows.data<T>();
    for (const int32_t offset : offsets.elements<int32_t>()) {
      if (offset >= 0) subtract_scaled(variable.mutable_data<T>() + offset, row, width, static_cast<T>(rate));
      row += width;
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
