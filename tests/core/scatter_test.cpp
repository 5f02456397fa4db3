#include "core/ops/scatter/scatter.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <limits>
#include <random>

#include "core/autodiff/gradients.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/variable/variable.h"
#include "tests/core/running.h"

namespace gradscope::scatter_test {

using namespace running;

Tensor int32s(const Shape& shape, std::initializer_list<int32_t> elements) { return Tensor::of(shape, elements); }

/// Small whole numbers, so that every sum is exact. None is zero, and many are equal.
template <class T>
Tensor random_numbers(std::minstd_rand& random, const Shape& shape) {
  Tensor tensor(dtype_of<T>, shape);
  std::generate_n(tensor.mutable_data<T>(), tensor.size(), [&] {
    const auto magnitude = static_cast<T>(1 + random() % 4);
    return random() % 2 == 0 ? magnitude : -magnitude;
  });
  return tensor;
}

/// Random indices into a random shape, and the element of it that each element of the updates lands on.
struct Problem {
  Problem(std::minstd_rand& random, int64_t widest) {
    const auto up_to = [&](int64_t most) { return static_cast<int64_t>(random() % (most + 1)); };
    Dims batch(1 + up_to(1));
    for (int64_t& size : batch) size = up_to(7) == 0 ? 0 : 1 + up_to(2);
    Dims leading(up_to(3));
    for (int64_t& size : leading) size = 1 + up_to(2);
    const Shape row = up_to(2) == 0 ? Shape() : Shape{up_to(widest)};
    const bool are_row_numbers = batch.size() == 1 && leading.size() == 1 && up_to(1) == 0;

    Dims coordinates;
    for (int64_t i = 0; i < Shape(batch).size(); ++i) {
      int64_t position = 0;
      for (const int64_t size : leading) position = position * size + coordinates.emplace_back(up_to(size - 1));
      for (int64_t j = 0; j < row.size(); ++j) targets.push_back(position * row.size() + j);
    }
    shape = Shape(leading) + row;
    updates_shape = Shape(batch) + row;
    vectors = Value(coordinates).as(up_to(1) == 0 ? DType::int32 : DType::int64);
    vectors = vectors.reshaped(Shape(batch) + Shape{std::ssize(leading)});
    indices = are_row_numbers ? vectors.reshaped(batch) : vectors;
  }

  Shape shape;
  Shape updates_shape;
  /// For a gather, and for a scatter, which may also take them as row numbers.
  Tensor vectors;
  Tensor indices;
  Dims targets;
};

template <class T>
Tensor scatter_by_definition(std::string_view how, const Problem& problem, const Tensor& start, const Tensor& updates) {
  Tensor result = start.clone();
  const T* update = updates.data<T>();
  for (const int64_t target : problem.targets) {
    T& old = result.mutable_data<T>()[target];
    if (how == "Update") old = *update;
    if (how == "Add") old += *update;
    if (how == "Sub") old -= *update;
    if (how == "Mul") old *= *update;
    if (how == "Div") old /= *update;
    if (how == "Min") old = std::min(old, *update);
    if (how == "Max") old = std::max(old, *update);
    ++update;
  }
  return result;
}

template <class T>
void check_against_definition(std::minstd_rand& random, const std::string& how, bool optimize) {
  const Problem problem(random, 40);
  const Tensor start = random_numbers<T>(random, problem.shape);
  const Tensor updates = random_numbers<T>(random, problem.updates_shape);
  const Tensor expected = scatter_by_definition<T>(how, problem, start, updates);
  INFO(cat(how, " of ", problem.indices.shape(), " into ", dtype_of<T>, problem.shape));

  Graph graph;
  const Scope s = graph.root();
  Session session(graph, {.optimize = optimize});
  const Output ref = ops::variable_v2(s, dtype_of<T>, problem.shape);
  const Node& in_place = s.add_op("ScatterNd" + how, {ops::assign(s, ref, start), problem.indices, updates});
  CHECK(session.run({in_place.output()})[0].identical_to(expected));
  if (how == "Mul" || how == "Div") return;

  const Node& copying = s.add_op("TensorScatter" + how, {start, problem.indices, updates});
  CHECK(session.run({copying.output()})[0].identical_to(expected));
  const Output handle = ops::var_handle_op(s, dtype_of<T>, problem.shape);
  session.run({}, {}, {ops::assign_variable_op(s, handle, start)});
  session.run({}, {}, {&s.add_op("ResourceScatterNd" + how, {handle, problem.indices, updates})});
  CHECK(session.run({handle})[0].identical_to(expected));
}

TEST_CASE("every scatter applies its updates one by one, in order", "[scatter]") {
  const std::string how = GENERATE("Update", "Add", "Sub", "Mul", "Div", "Min", "Max");
  std::minstd_rand random(1);
  for (int round = 0; round < 16; ++round) {
    const bool optimize = round % 2 == 0;
    check_against_definition<float>(random, how, optimize);
    check_against_definition<double>(random, how, optimize);
    check_against_definition<int32_t>(random, how, optimize);
    check_against_definition<int64_t>(random, how, optimize);
  }
}

TEST_CASE("GatherNd reads, and ScatterNd adds into zeros, the elements that indices name", "[scatter]") {
  std::minstd_rand random(2);
  for (int round = 0; round < 40; ++round) {
    const Problem problem(random, 40);
    const Tensor params = random_numbers<float>(random, problem.shape);
    Tensor gathered(DType::float32, problem.updates_shape);
    std::ranges::transform(problem.targets, gathered.mutable_data<float>(),
                           [&](int64_t target) { return params.data<float>()[target]; });
    const Tensor zeros = Tensor::zeros(DType::float32, problem.shape);

    Graph graph;
    const Output gather = ops::gather_nd(graph.root(), params, problem.vectors);
    const Output scatter = ops::scatter_nd(graph.root(), problem.indices, gather, problem.shape.dims());
    CHECK(gather.shape() == problem.updates_shape);
    CHECK(scatter.shape() == problem.shape);
    const auto results = Session(graph).run({gather, scatter});
    CHECK(results[0].identical_to(gathered));
    CHECK(results[1].identical_to(scatter_by_definition<float>("Add", problem, zeros, gathered)));
  }
}

TEST_CASE("strings and bools are updated and gathered", "[scatter]") {
  Graph graph;
  const Scope s = graph.root();
  const Tensor indices = int32s({3, 1}, {2, 0, 2});
  const Output words = ops::tensor_scatter_update(s, Tensor::of<std::string>({3}, {"a", "b", "c"}), indices,
                                                  Tensor::of<std::string>({3}, {"x", "y", "z"}));
  const Output any = ops::scatter_nd(s, indices, Tensor::of<bool>({3}, {true, false, false}), Dims{3});
  const auto results = Session(graph).run({words, ops::gather_nd(s, words, indices), ops::gather_nd(s, any, indices)});
  CHECK(results[0].identical_to(Tensor::of<std::string>({3}, {"y", "b", "z"})));
  CHECK(results[1].identical_to(Tensor::of<std::string>({3}, {"z", "y", "z"})));
  CHECK(results[2].identical_to(Tensor::of<bool>({3}, {true, false, true})));
}

TEST_CASE("scatters wrap integers and keep NaNs", "[scatter]") {
  constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();
  Graph graph;
  const Scope s = graph.root();
  Session session(graph);
  const Output v = ops::assign(s, ops::variable_v2(s, DType::int32, {1}), int32s({1}, {kLeast}));
  CHECK(numbers(session, ops::scatter_nd_div(s, v, Dims{0}, Dims{-1})) == Numbers{kLeast});
  CHECK(numbers(session, ops::scatter_nd_mul(s, v, Dims{0}, Dims{2})) == Numbers{0});
  CHECK(numbers(session, ops::scatter_nd_sub(s, v, Dims{0}, Dims{1})) == Numbers{-1.0 - kLeast});

  // Five columns reach both the vector loop and its tail.
  const Tensor left = floats({1, 5}, {NAN, 1, 1, 1, NAN});
  const Tensor right = floats({1, 5}, {1, NAN, 1, 1, 1});
  for (const char* op : {"TensorScatterMin", "TensorScatterMax"}) {
    for (const auto& [old, update] : {std::pair(left, right), std::pair(right, left)}) {
      const Numbers result = numbers(session, s.add_op(op, {old, Dims{0}, update}).output());
      CHECK(std::ranges::count_if(result, [](double x) { return std::isnan(x); }) == 3);
    }
  }
}

TEST_CASE("a mistake in shapes has one message, at build time and in both kinds of run", "[scatter]") {
  struct Mistake {
    Shape indices;
    Shape updates;
    const char* message;
  };
  const std::vector<Mistake> mistakes{
      {{3, 1},
       {2, 3},
       "Dimensions [0,1) of indices[shape=[3,1]] = 3 must match dimensions [0,1) of updates[shape=[2,3]] = 2; "
       "updates should be [3,3]"},
      {{2, 3, 1}, {2, 4, 3}, "[0,2) of indices[shape=[2,3,1]] must match dimensions [0,2) of updates[shape=[2,4,3]]"},
      {{3, 1}, {3, 4}, "[1,2) of input[shape=[5,3]] must match dimensions [1,2) of updates[shape=[3,4]]"},
      {{3, 1}, Shape(), "updates should be [3,3]"},
      {{1, 3}, {1}, "index depth 3 of indices[shape=[1,3]] exceeds the rank 2"},
      {Shape(), {3}, "indices must have an axis"},
  };
  for (const Mistake& mistake : mistakes) {
    const Tensor start = Tensor::zeros(DType::float32, {5, 3});
    const Tensor indices = Tensor::zeros(DType::int32, mistake.indices);
    const Tensor updates = Tensor::zeros(DType::float32, mistake.updates);
    Graph graph;
    const Scope s = graph.root();
    const std::string built = error_of([&] { ops::tensor_scatter_add(s, start, indices, updates); });
    CHECK_THAT(built, Says(mistake.message));

    const Output fed = ops::placeholder(s, DType::int32);
    const Output y = ops::tensor_scatter_add(s, start, fed, updates);
    for (const bool optimize : {false, true}) {
      CHECK(error_of([&] { Session(graph, {.optimize = optimize}).run({y}, {{fed, indices}}); }) == built);
    }
  }
}

TEST_CASE("a refused scatter says where the fault is, and changes nothing", "[scatter]") {
  Graph graph;
  const Scope s = graph.root();
  Session session(graph, {.optimize = GENERATE(false, true)});
  const Output v = ops::variable_v2(s, DType::int32, {2, 2});
  session.run({ops::assign(s, v, int32s({2, 2}, {2, 4, 6, 8}))});
  const auto divide = [&](std::initializer_list<int64_t> indices, const Dims& divisors) {
    return error_of([&] { session.run({ops::scatter_nd_div(s, v, Tensor::of({2, 2}, indices), divisors)}); });
  };
  CHECK_THAT(divide({0, 0, 0, 2}, {2, 2}), Says("Invalid indices: [1,1] = [2] is not in [0, 2)"));
  CHECK_THAT(divide({0, 0, -1, 0}, {2, 2}), Says("[1,0] = [-1] is not in [0, 2)"));
  CHECK_THAT(divide({0, 0, (int64_t{1} << 32) + 1, 0}, {2, 2}), Says("[1,0] = [4294967297] is not in [0, 2)"));
  CHECK_THAT(divide({0, 0, 1, 1}, {2, 0}), Says("division by zero"));
  CHECK(numbers(session, v) == Numbers{2, 4, 6, 8});
}

TEST_CASE("bad indices are skipped on request, by gradients too", "[scatter]") {
  Graph graph;
  const Scope s = graph.root();
  Session session(graph);
  const auto policy = [](std::string name) { return Attrs{{"bad_indices_policy", std::move(name)}}; };
  const Output x = s.constant(floats({3}, {1, 2, 3}));
  const Output updates = s.constant(floats({3}, {7, 8, 9}));
  const Tensor indices = int32s({3, 1}, {3, 1, -1});

  const Output gathered = ops::gather_nd(s, x, indices, policy("IGNORE"));
  CHECK(numbers(session, gathered) == Numbers{0, 2, 0});
  CHECK(numbers(session, add_gradients(graph, {gathered}, {x})[0]) == Numbers{0, 1, 0});
  for (const char* op : {"TensorScatterUpdate", "TensorScatterMax"}) {
    const Output y = s.add_op(op, {x, ops::identity(s, indices), updates}, policy("IGNORE")).output();
    const Outputs gradients = add_gradients(graph, {y}, {x, updates});
    CHECK(numbers(session, y) == Numbers{1, 8, 3});
    CHECK(numbers(session, gradients[0]) == Numbers{1, 0, 1});
    CHECK(numbers(session, gradients[1]) == Numbers{0, 1, 0});
  }
  for (const char* name : {"", "DEFAULT", "ERROR"}) {
    CHECK_THAT(error_of([&] { session.run({ops::gather_nd(s, x, indices, policy(name))}); }), Says("is not in [0, 3)"));
  }
  CHECK_THAT(error_of([&] { ops::gather_nd(s, x, indices, policy("CLAMP")); }), Says("CLAMP"));
}

/// Checks the gradient of the sum of `y` by central differences. The steps are too small to change a winner.
void check_slopes(Session& session, Output y, Output dx, std::vector<Feed> feeds, size_t which) {
  constexpr double kStep = 1.0 / 1024;
  const Tensor x = feeds[which].value.as(DType::float64);
  const Tensor slopes = session.run({dx}, feeds)[0];
  REQUIRE(slopes.shape() == x.shape());
  for (int64_t i = 0; i < x.size(); ++i) {
    double rise = 0;
    for (const double sign : {1, -1}) {
      Tensor moved = x.clone();
      moved.mutable_data<double>()[i] += sign * kStep;
      feeds[which].value = moved;
      for (const double element : numbers(session, y, feeds)) rise += sign * element;
    }
    REQUIRE(std::abs(rise / (2 * kStep) - slopes.number_at(i)) < 1e-3);
  }
}

TEST_CASE("first and second gradients agree with finite differences, whatever is known of shapes", "[scatter]") {
  const std::string op = GENERATE("GatherNd", "ScatterNd", "TensorScatterUpdate", "TensorScatterAdd",
                                  "TensorScatterSub", "TensorScatterMin", "TensorScatterMax");
  std::minstd_rand random(3);
  for (int round = 0; round < 24; ++round) {
    const Problem problem(random, 2);
    Graph graph;
    const Scope s = graph.root();
    std::vector<Feed> feeds;
    const auto fed = [&](const Tensor& value) {
      const std::array known{value.shape(), Shape::of_rank(value.rank()), Shape::unknown()};
      return feeds.emplace_back(Feed{ops::placeholder(s, value.dtype(), known[random() % 3]), value}).output;
    };
    double fraction = 0;
    const auto distinct_numbers = [&](const Shape& shape) {
      Tensor value = random_numbers<double>(random, shape);
      for (int64_t i = 0; i < value.size(); ++i) value.mutable_data<double>()[i] += fraction += 1.0 / 128;
      return value;
    };
    const Output x = fed(distinct_numbers(problem.shape));
    const Output updates = fed(distinct_numbers(problem.updates_shape));
    const Output indices = fed(op == "GatherNd" ? problem.vectors : problem.indices);
    INFO(cat(op, " round ", round, ": ", indices.shape(), " into ", x.shape()));

    Output y;
    if (op == "GatherNd") {
      y = ops::mul(s, ops::gather_nd(s, x, indices), updates);
    } else if (op == "ScatterNd") {
      y = ops::mul(s, ops::scatter_nd(s, indices, updates, problem.shape.dims()), x);
    } else {
      y = s.add_op(op, {x, indices, updates}).output();
    }
    Session session(graph);
    for (int order = 1; order <= 2; ++order) {
      y = ops::square(s, y);
      const Outputs gradients = add_gradients(graph, {y}, {x, updates});
      for (size_t which = 0; which < 2; ++which) check_slopes(session, y, gradients[which], feeds, which);
      y = ops::mul(s, gradients[round % 2], 1.0 / 64);
    }
  }
}

TEST_CASE("a lone index vector gathers one slice, and has a gradient", "[scatter]") {
  Graph graph;
  const Output x = graph.root().constant(floats({2, 2}, {1, 2, 3, 4}));
  const Output index = ops::placeholder(graph.root(), DType::int32, GENERATE(Shape{2}, Shape::unknown()));
  const Output y = ops::gather_nd(graph.root(), x, index);
  Session session(graph);
  CHECK(numbers(session, y, {{index, Dims{1, 0}}}) == Numbers{3});
  CHECK(numbers(session, add_gradients(graph, {y}, {x})[0], {{index, Dims{1, 0}}}) == Numbers{0, 0, 1, 0});
}

TEST_CASE("ties share a gradient, and an overwritten update gets none", "[scatter]") {
  Graph graph;
  const Scope s = graph.root();
  Session session(graph);
  const Output x = s.constant(floats({2}, {5, 1}));
  const Output updates = s.constant(floats({4}, {5, 5, 5, 0}));
  const Dims rows{0, 0, 0, 1};

  const Outputs tied = add_gradients(graph, {ops::tensor_scatter_max(s, x, rows, updates)}, {x, updates});
  CHECK(numbers(session, tied[0]) == Numbers{0.25, 1});
  CHECK(numbers(session, tied[1]) == Numbers{0.25, 0.25, 0.25, 0});
  const Outputs last = add_gradients(graph, {ops::tensor_scatter_update(s, x, rows, updates)}, {updates});
  CHECK(numbers(session, last[0]) == Numbers{0, 0, 1, 1});
}

TEST_CASE("updates at distinct constant indices have a plain gather for a gradient", "[scatter]") {
  Graph graph;
  const Output updates = graph.root().constant(floats({2}, {7, 8}));
  const Output y = ops::tensor_scatter_update(graph.root(), floats({3}, {1, 2, 3}), int32s({2, 1}, {2, 0}), updates);
  CHECK(add_gradients(graph, {y}, {updates})[0].name() == "gradients/GatherNd:0");
}

TEST_CASE("a gather's impossible axis that nothing could check is refused when its gradient runs", "[scatter]") {
  constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();
  Graph graph({.infer_shapes = false});
  const Output x = graph.root().constant(floats({2}, {1, 2}));
  const Tensor axis = GENERATE(Tensor::of<int64_t>(Shape(), {kHuge}), Tensor::zeros(DType::int64, {0}));
  const Outputs dx = add_gradients(graph, {ops::gather_v2(graph.root(), x, Dims{0}, axis)}, {x});
  CHECK_THROWS_AS(Session(graph).run(dx), Error);
}

}  // namespace gradscope::scatter_test
