#include "core/kernels/optimizers.h"

#include <cmath>

// Plain loops: each reads and writes several arrays in one pass, which an Eigen expression cannot.
namespace gradscope::kernels {

void descend(Tensor& variable, const Tensor& gradient, double rate) {
  visit_float(variable.dtype(), [&]<class T>() {
    T* x = variable.mutable_data<T>();
    for (const T g : gradient.elements<T>()) *x++ -= static_cast<T>(rate) * g;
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
