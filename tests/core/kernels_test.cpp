// The large kernels, on several threads. The sanitizers then watch every edge of their tiles and blocks.
#include <atomic>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <thread>

#include "core/gradscope.h"
#include "core/kernels/thread_pool.h"

namespace gradscope {
namespace {

/// Starts a thread for each job, and is the current pool for as long as it lives.
class TwoThreads final : public kernels::ThreadPool {
 public:
  TwoThreads() { kernels::set_thread_pool(this); }
  TwoThreads(const TwoThreads&) = delete;
  TwoThreads& operator=(const TwoThreads&) = delete;
  ~TwoThreads() override { kernels::set_thread_pool(nullptr); }

  size_t size() const override { return 2; }

  void run(Task task, const void* context, size_t count) override {
    ++jobs;
    std::atomic<size_t> next = 0;
    const auto work = [&](size_t thread) {
      for (size_t index = next++; index < count; index = next++) task(context, index, thread);
    };
    std::thread other(work, 1);
    work(0);
    other.join();
  }

  int jobs = 0;
};

/// Small whole numbers, so that float32 and float64 give the same sums.
Tensor whole_numbers(const Shape& shape, DType dtype) {
  Dims numbers(static_cast<size_t>(shape.size()));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<int64_t>(i * 2654435761U % 1009 % 5) - 2;
  return Value(numbers).as(dtype).reshaped(shape);
}

struct ConvolutionCase {
  const char* op;
  Shape images;
  /// As `[out, in, height, width]`.
  Shape weights;
  int64_t stride;
};

/// The output of a convolution with channels first, and both its gradients.
std::vector<Tensor> convolved(const ConvolutionCase& given, DType dtype) {
  Graph graph;
  const Scope& s = graph.root();
  const Output x = ops::placeholder(s, dtype, given.images);
  const Output weights = ops::placeholder(s, dtype, given.weights);
  const Attrs window{{"strides", Dims{1, 1, given.stride, given.stride}},
                     {"padding", std::string("SAME")},
                     {"data_format", std::string("NCHW")}};
  const Output y = s.add_op(given.op, {x, ops::transpose(s, weights, Dims{2, 3, 1, 0})}, window).output();
  Outputs fetches = add_gradients(graph, {y}, {x, weights});
  fetches.push_back(y);
  return Session(graph).run(fetches,
                            {{x, whole_numbers(given.images, dtype)}, {weights, whole_numbers(given.weights, dtype)}});
}

}  // namespace

TEST_CASE("float32 convolutions on two threads agree with float64 ones", "[kernels]") {
  const auto given = GENERATE(ConvolutionCase{"Conv2D", {1, 68, 9, 7}, {20, 68, 3, 3}, 1},
                              ConvolutionCase{"Conv2D", {1, 64, 11, 13}, {21, 64, 3, 3}, 2},
                              ConvolutionCase{"Conv2D", {2, 259, 7, 19}, {9, 259, 1, 1}, 1},
                              ConvolutionCase{"DepthwiseConv2dNative", {2, 39, 31, 29}, {1, 39, 3, 3}, 1});
  const std::vector<Tensor> wanted = convolved(given, DType::float64);
  TwoThreads pool;
  const std::vector<Tensor> results = convolved(given, DType::float32);
  CHECK(pool.jobs > 0);
  for (size_t i = 0; i < wanted.size(); ++i)
    CHECK(std::ranges::equal(results[i].elements<float>(), wanted[i].elements<double>()));
}

}  // namespace gradscope
