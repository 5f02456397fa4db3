#include "core/kernels/transcendental.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

namespace gradscope::kernels {
namespace {

using Floats = Eigen::Map<const Eigen::ArrayXf>;

/// float32 goes through Eigen's vector code. Two doubles to a vector gain too little over libm to earn their size.
template <class OfFloats, class OfDouble>
constexpr Loops loops_of(OfFloats /*of_floats*/, OfDouble /*of_double*/) noexcept {
  return {
      .float32 =
          [](const void* const* in, void* out, size_t count, float /*parameter*/) {
            const auto size = static_cast<Eigen::Index>(count);
            Eigen::Map<Eigen::ArrayXf>(static_cast<float*>(out), size) =
                OfFloats{}(Floats(static_cast<const float*>(in[0]), size));
          },
      .float64 =
          [](const void* const* in, void* out, size_t count, float /*parameter*/) {
            const auto* x = static_cast<const double*>(in[0]);
            std::transform(x, x + count, static_cast<double*>(out), OfDouble{});
          },
  };
}

}  // namespace

constinit const Loops kExp = loops_of([](const Floats& x) { return x.exp(); }, [](double x) { return std::exp(x); });
constinit const Loops kLog = loops_of([](const Floats& x) { return x.log(); }, [](double x) { return std::log(x); });
constinit const Loops kTanh = loops_of([](const Floats& x) { return x.tanh(); }, [](double x) { return std::tanh(x); });
constinit const Loops kSigmoid =
    loops_of([](const Floats& x) { return x.logistic(); }, [](double x) { return 1 / (1 + std::exp(-x)); });

}  // namespace gradscope::kernels
