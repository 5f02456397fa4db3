// The kernels of our own that stand where Eigen's would, beside Eigen's.

#include <Eigen/Core>
#include <cstdio>
#include <exception>
#include <stdexcept>

#include "bench/lib/race.h"
#include "core/kernels/matmul.h"
#include "core/kernels/transcendental.h"

namespace gradscope::bench {
namespace {

using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void report(const char* name, RaceResult times, bool agree) {
  if (!agree) throw std::runtime_error(std::string(name) + " differs from Eigen's");
  std::printf("| %s | %.0f | %.0f | %.2f |\n", name, times.ours, times.peer, times.peer / times.ours);
}

kernels::MatrixView view_of(const Matrix& matrix) {
  return {.rows = {{matrix.rows(), matrix.cols()}}, .columns = {{matrix.cols(), 1}}};
}

void measure_matmul(const char* name, int rows, int depth, int columns) {
  const Matrix a = Matrix::Random(rows, depth);
  const Matrix b = Matrix::Random(depth, columns);
  Matrix ours(rows, columns);
  Matrix theirs(rows, columns);
  const RaceResult times = race(
      [&] {
        const kernels::Matrices matrices{a.data(), b.data(), ours.data()};
        kernels::matmul(DType::float32, {view_of(a), view_of(b), view_of(ours)}, {&matrices, 1});
      },
      [&] { theirs.noalias() = a * b; });
  report(name, times, ours.isApprox(theirs, 1e-4F));
}

template <class Formula>
void measure_elementwise(const char* name, const ElementwiseKernels& functions, Formula formula) {
  constexpr int kCount = 1 << 16;
  const Eigen::ArrayXf x = (Eigen::ArrayXf::Random(kCount) * 2) + 2.5F;
  Eigen::ArrayXf ours(kCount);
  Eigen::ArrayXf theirs(kCount);
  const void* operand = x.data();
  const RaceResult times =
      race([&] { functions.float32(&operand, ours.data(), kCount, 0); }, [&] { theirs = formula(x); });
  report(name, times, ours.isApprox(theirs, 1e-5F));
}

void measure_all() {
  measure_matmul("Matmul 256³", 256, 256, 256);
  measure_matmul("Matmul 64 × 784 × 128", 64, 784, 128);
  measure_elementwise("exp of 2¹⁶", kernels::kExp, [](const auto& x) { return x.exp(); });
  measure_elementwise("log of 2¹⁶", kernels::kLog, [](const auto& x) { return x.log(); });
  measure_elementwise("tanh of 2¹⁶", kernels::kTanh, [](const auto& x) { return x.tanh(); });
  measure_elementwise("sigmoid of 2¹⁶", kernels::kSigmoid, [](const auto& x) { return x.logistic(); });
}

}  // namespace
}  // namespace gradscope::bench

int main() try {
  std::puts("| Kernel, float32 | gradscope, µs | Eigen, µs | Speed-up |");
  std::puts("| --- | ---: | ---: | ---: |");
  gradscope::bench::measure_all();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
