// The whole wasm of a worker: one kernel, on memory of its own. So the core needs no second build for shared memory.
#include <cstdlib>

#include "core/kernels/float_matmul.h"

extern "C" {

[[clang::export_name("allocate")]] float* allocate(size_t count) {
  return static_cast<float*>(std::malloc(count * sizeof(float)));
}

[[clang::export_name("multiply")]] void multiply(const float* a, const float* b, float* product, int rows, int stride_a,
                                                 bool transpose_a, int columns, int stride_b, bool transpose_b,
                                                 int depth) {
  gradscope::kernels::float_matmul(
      {a, stride_a, transpose_a}, {b, stride_b, transpose_b},
      {.data = product, .stride = columns, .rows = rows, .columns = columns, .depth = depth});
}
}
