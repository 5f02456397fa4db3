#include <catch2/catch_test_macros.hpp>
#include <tuple>

#include "core/gradscope.h"

namespace gradscope {

TEST_CASE("a copy of an op under another name computes what the op does", "[registry]") {
  Registry registry = builtin_ops();
  Graph graph({.ops = &registry});
  const Scope& s = graph.root();
  const auto floats = [&](const Shape& shape) {
    const Output counted = ops::range(s, 0.0, static_cast<double>(shape.size()), 1.0, {{"Tidx", DType::float32}});
    return ops::reshape(s, ops::sin(s, counted), shape.dims());
  };
  const Output x = floats({1, 2, 2, 4});
  const Output matrix = floats({2, 2});
  const Output vector = ops::abs(s, floats({4}));
  const Output rows = s.constant(Tensor::of<int32_t>({1, 1}, {1}));
  const Attrs window{{"strides", Dims(4, 1)}, {"padding", std::string("SAME")}};
  struct Use {
    const char* op;
    std::vector<Input> inputs;
    Attrs attrs;
  };
  const std::vector<Use> uses{
      {"All", {ops::greater(s, x, 0), 3}, {}},
      {"ArgMax", {x, 3}, {}},
      {"Concat", {3, x, x}, {}},
      {"Conv2D", {x, floats({1, 2, 4, 3})}, window},
      {"FusedBatchNormV3", {x, vector, vector, vector, vector}, {}},
      {"Gather", {matrix, rows}, {}},
      {"MatMul", {matrix, matrix}, {{"transpose_a", true}}},
      {"ScatterNd", {rows, floats({1, 2}), Dims{2, 2}}, {}},
      {"SpaceToDepth", {x}, {{"block_size", int64_t{2}}}},
  };
  for (const Use& use : uses) {
    const char* op = use.op;
    const auto results = [&](std::string_view name) {
      Outputs fetches{s.add_op(name, use.inputs, use.attrs).output()};
      const Outputs xs = fetches[0].node->inputs;
      const auto is_float = [](Output each) { return each.dtype() == DType::float32; };
      if (is_float(fetches[0]))
        fetches.push_back(add_gradients(graph, fetches, {*std::ranges::find_if(xs, is_float)})[0]);
      return Session(graph).run(fetches);
    };
    const std::string copy = cat("Copy", registry.all().size());
    registry.define_like(op, copy, "A copy.");
    INFO(op);
    CHECK(std::ranges::equal(results(op), results(copy), &Tensor::identical_to));
  }
}

}  // namespace gradscope
