// In-place scatters into a large variable, beside a plain loop that checks nothing.

#include <algorithm>
#include <cstdio>
#include <exception>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

#include "bench/lib/race.h"
#include "core/gradscope.h"

namespace gradscope::bench {
namespace {

constexpr int64_t kElements = 10'000'000;
constexpr int64_t kUpdates = 1'000;

template <class Index>
void plain_loop(bool adds, std::span<const Index> indices, const float* updates, int64_t width, float* variable) {
  for (const Index index : indices) {
    float* row = variable + index * width;
    if (adds) {
      for (int64_t i = 0; i < width; ++i) row[i] += updates[i];
    } else {
      for (int64_t i = 0; i < width; ++i) row[i] = updates[i];
    }
    updates += width;
  }
}

template <class Index>
void measure(const std::string& op, int64_t width) {
  const Shape shape{kElements / width, width};
  std::minstd_rand random(1);
  Tensor indices(dtype_of<Index>, {kUpdates, 1});
  std::generate_n(indices.mutable_data<Index>(), indices.size(), [&] { return random() % shape[0]; });
  Tensor updates(DType::float32, {kUpdates, width});
  std::generate_n(updates.mutable_data<float>(), updates.size(), [&] { return random() % 16; });

  Graph graph;
  const Scope scope = graph.root();
  const Output variable = scope.add_op("VariableV2", {}, {{"dtype", DType::float32}, {"shape", shape}}).output();
  const Output initial = ops::placeholder(scope, DType::float32, shape);
  const Output fed_indices = ops::placeholder(scope, indices.dtype(), indices.shape());
  const Output fed_updates = ops::placeholder(scope, updates.dtype(), updates.shape());
  const Node& assign = scope.add_op("Assign", {variable, initial});
  const Node& scatter = scope.add_op(op, {variable, fed_indices, fed_updates});

  Session session(graph);
  session.run({}, {{initial, Tensor::zeros(DType::float32, shape)}}, {&assign});
  std::vector<float> expected(shape.size());
  const bool adds = op == "ScatterNdAdd";
  const RaceResult time =
      race([&] { session.run({}, {{fed_indices, indices}, {fed_updates, updates}}, {&scatter}); },
           [&] { plain_loop(adds, indices.elements<Index>(), updates.data<float>(), width, expected.data()); });

  if (!std::ranges::equal(session.run({variable})[0].elements<float>(), expected)) {
    throw std::runtime_error(op + " and the plain loop disagree");
  }
  std::printf("| %s | %s | %d | %.1f | %.1f | %.2f |\n", op.c_str(), name_of(indices.dtype()).c_str(),
              static_cast<int>(width), time.ours, time.peer, time.peer / time.ours);
}

}  // namespace
}  // namespace gradscope::bench

int main() try {
  std::puts("| Op | Indices | Row | gradscope, µs | Plain C++ loop, µs | Speed-up |");
  std::puts("| --- | --- | ---: | ---: | ---: | ---: |");
  for (const char* op : {"ScatterNdUpdate", "ScatterNdAdd"}) {
    for (const int64_t width : {1, 10, 64, 256, 1024}) {
      gradscope::bench::measure<int32_t>(op, width);
      gradscope::bench::measure<int64_t>(op, width);
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
