#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/ops/array/array.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/scatter/scatter.h"
#include "core/ops/variable/variable.h"
#include "tests/core/running.h"

namespace gradscope::session_test {

using namespace running;

/// Every rule must hold for the plain run and the optimised one.
struct Fixture {
  Graph graph;
  Scope s = graph.root();
  Session session{graph, {.optimize = GENERATE(false, true)}};

  Output input(std::string_view name, const Shape& shape = Shape::unknown()) const {
    return ops::placeholder(s.with_op_name(name), DType::float32, shape);
  }
  Output variable(float value) {
    const Output v = ops::variable_v2(s, DType::float32, Shape());
    session.run({ops::assign(s, v, value)});
    return v;
  }
  Output handle(float value) {
    const Output v = ops::var_handle_op(s, DType::float32, Shape());
    session.run({}, {}, {ops::assign_variable_op(s, v, value)});
    return v;
  }
  /// The elements of all the fetches, one after another.
  Numbers run(const Outputs& fetches, const std::vector<Feed>& feeds = {}, const Nodes& targets = {}) {
    Numbers all;
    for (const Tensor& result : session.run(fetches, feeds, targets)) {
      std::ranges::copy(numbers(result), std::back_inserter(all));
    }
    return all;
  }
};

TEST_CASE("only what the fetches and targets need is run", "[session]") {
  Fixture f;
  const Output v = f.variable(1);
  const Output bump = ops::assign_add(f.s, v, 1);
  const Output hungry = ops::square(f.s, f.input("unfed"));
  CHECK(f.run({v}) == Numbers{1});
  CHECK(f.run({}, {}, {bump.node, bump.node}).empty());
  CHECK(f.run({v, v}) == Numbers{2, 2});
  f.run({}, {}, {ops::no_op(f.s.with_control_dependencies({bump.node}))});
  CHECK(f.run({v}) == Numbers{3});
  CHECK_THAT(error_of([&] { f.run({hungry}); }), Says("INVALID_ARGUMENT") && Says("unfed"));
}

TEST_CASE("any tensor can be fed, which cuts off what made it", "[session]") {
  Fixture f;
  const Output middle = ops::square(f.s, f.input("x"));
  const Output factor = f.s.constant(2);
  const Output y = ops::mul(f.s, middle, factor);
  CHECK(f.run({y, middle}, {{middle, 5}}) == Numbers{10, 5});
  CHECK(f.run({y}, {{middle, 5}, {factor, 3}}) == Numbers{15});
  CHECK(f.run({y}, {{middle, 5}}) == Numbers{10});
}

TEST_CASE("a feed must fit its tensor, and the session outlives a refusal", "[session]") {
  Fixture f;
  const Output x = f.input("pair", {2});
  const Output y = ops::neg(f.s, x);
  CHECK_THAT(error_of([&] { f.run({y}, {{x, floats({3}, {1, 2, 3})}}); }), Says("pair") && Says("[3]"));
  CHECK_THAT(error_of([&] { f.run({y}, {{x, Tensor::of<int32_t>({2}, {1, 2})}}); }), Says("pair") && Says("int32"));
  Graph other;
  CHECK_THAT(error_of([&] { f.run({other.root().constant(1)}); }), Says("graph"));
  CHECK(f.run({y}, {{x, floats({2}, {1, 2})}}) == Numbers{-1, -2});
}

TEST_CASE("a constant that a shape was built on cannot be fed", "[session]") {
  Fixture f;
  const Output sizes = f.s.with_op_name("sizes").constant(Dims{1, 2}, DType::int32);
  const Output y = ops::reshape(f.s, floats({2}, {1, 2}), sizes);
  CHECK_THAT(error_of([&] { f.run({y}, {{sizes, Dims{2, 1}}}); }), Says("INVALID_ARGUMENT") && Says("sizes"));
}

TEST_CASE("one run can be repeated with other shapes, and with shapes that depend on values", "[session]") {
  Fixture f;
  const Output x = f.input("x");
  const Output sizes = ops::placeholder(f.s, DType::int32);
  const Output y = ops::square(f.s, ops::broadcast_to(f.s, x, sizes));
  CHECK(f.run({y}, {{x, 2}, {sizes, Dims{1}}}) == Numbers{4});
  CHECK(f.run({y}, {{x, 3}, {sizes, Dims{3}}}) == Numbers{9, 9, 9});
  CHECK(f.run({y}, {{x, floats({2}, {1, 2})}, {sizes, Dims{2, 2}}}) == Numbers{1, 4, 1, 4});
  CHECK(f.run({y}, {{x, 3}, {sizes, Dims{0}}}).empty());
}

TEST_CASE("feeding a variable or its handle supplies its value for that run alone", "[session]") {
  Fixture f;
  const Output v = f.variable(1);
  const Output h = f.handle(2);
  const Output y = ops::add(f.s, v, ops::read_variable_op(f.s, h));
  CHECK(f.run({y}, {{v, 10}, {h, 20}}) == Numbers{30});
  CHECK(f.run({ops::assign_add(f.s, v, 1)}, {{v, 10}}) == Numbers{11});
  CHECK(f.run({y}) == Numbers{3});
}

TEST_CASE("a read sees the value from before the run's writes, unless an edge orders it after one", "[session]") {
  Fixture f;
  const Output v = f.variable(1);
  const Output bump = ops::assign_add(f.s, v, 10);
  const Output unordered = ops::identity(f.s, v);
  const Output by_data = ops::identity(f.s, bump);
  const Output by_control = ops::identity(f.s.with_control_dependencies({bump.node}), v);
  CHECK(f.run({by_control, by_data, unordered, v}) == Numbers{11, 11, 1, 1});
  CHECK(f.run({ops::sub(f.s, bump, unordered)}) == Numbers{10});

  const Output h = f.handle(1);
  const Node* write = ops::assign_add_variable_op(f.s, h, 10);
  const Output after = ops::read_variable_op(f.s.with_control_dependencies({write}), h);
  CHECK(f.run({after, ops::read_variable_op(f.s, h)}) == Numbers{11, 1});
}

TEST_CASE("two variables swap in one run", "[session]") {
  Fixture f;
  const Output a = f.variable(1);
  const Output b = f.variable(2);
  f.run({ops::assign(f.s, a, b), ops::assign(f.s, b, a)});
  CHECK(f.run({a, b}) == Numbers{2, 1});
}

TEST_CASE("unordered writes happen in order of creation, and equal ones all happen", "[session]") {
  Fixture f;
  const Output h = f.handle(0);
  const Output slow_five = ops::neg(f.s, ops::neg(f.s, f.s.constant(5)));
  const Node* set = ops::assign_variable_op(f.s, h, slow_five);
  const Output one = f.s.constant(1);
  const Node* first = ops::assign_add_variable_op(f.s, h, one);
  const Node* second = ops::assign_add_variable_op(f.s, h, one);
  f.run({}, {}, {second, first, set});
  CHECK(f.run({h}) == Numbers{7});
}

TEST_CASE("later runs disturb neither results, feeds nor constants", "[session]") {
  Fixture f;
  const Output v = ops::variable_v2(f.s, DType::float32, {2});
  const Output x = f.input("x");
  const Tensor fed = floats({2}, {1, 2});
  const Tensor fetched = f.session.run({ops::assign(f.s, v, x)}, {{x, fed}})[0];
  const Output bump = ops::scatter_nd_add(f.s, v, Dims{0}, Dims{10});
  const Tensor bumped = f.session.run({bump})[0];
  CHECK(f.run({bump}) == Numbers{21, 2});
  CHECK(numbers(bumped) == Numbers{11, 2});
  CHECK(numbers(fetched) == Numbers{1, 2});

  const Output over_feed = ops::tensor_scatter_add(f.s, x, Dims{0}, Dims{10});
  const Output over_constant = ops::tensor_scatter_add(f.s, floats({2}, {0, 0}), Dims{1, 0}, x);
  for (int run = 0; run < 2; ++run) CHECK(f.run({over_feed, over_constant}, {{x, fed}}) == Numbers{11, 2, 2, 1});
  CHECK(numbers(fed) == Numbers{1, 2});
}

TEST_CASE("an op that works in place spares an input that is still needed", "[session]") {
  Fixture f;
  const Output x = f.input("x");
  const Output shared = ops::neg(f.s, x);
  const Output changed = ops::tensor_scatter_update(f.s, shared, Dims{1, 0}, shared);
  CHECK(f.run({changed}, {{x, floats({2}, {1, 2})}}) == Numbers{-2, -1});
  CHECK(f.run({ops::sub(f.s, changed, shared)}, {{x, floats({2}, {1, 2})}}) == Numbers{-1, 1});
}

TEST_CASE("writes before a refused op stand, and those after it do not happen", "[session]") {
  Fixture f;
  const Output v = f.variable(0);
  const Output before = ops::assign_add(f.s, v, 1);
  const Scope bad = f.s.with_control_dependencies({before.node}).with_op_name("bad");
  const Output x = f.input("x");
  const Output after = ops::assign_add(f.s, v, ops::gather_nd(bad, x, Dims{5}));
  CHECK_THAT(error_of([&] { f.run({after}, {{x, floats({1}, {10})}}); }), Says("bad") && Says("is not in [0, 1)"));
  CHECK(f.run({v}) == Numbers{1});
  // A fault in shapes could be seen before the run starts, but must not undo the write either.
  CHECK_THAT(error_of([&] { f.run({after}, {{x, 10}}); }), Says("bad") && Says("depth"));
  CHECK(f.run({v}) == Numbers{2});
}

TEST_CASE("no optimisation hides a NaN or an error, and integers wrap", "[session]") {
  Fixture f;
  const Output x = f.input("x");
  const Numbers results = f.run({ops::mul(f.s, x, 0), ops::sub(f.s, x, x)}, {{x, INFINITY}});
  CHECK(std::isnan(results[0]));
  CHECK(std::isnan(results[1]));

  const Output most = f.s.constant(std::numeric_limits<int32_t>::max(), DType::int32);
  CHECK(f.run({ops::add(f.s, most, 1)}) == Numbers{std::numeric_limits<int32_t>::min()});
  const Output quotient = ops::div(f.s.with_op_name("quotient"), most, 0);
  CHECK_THAT(error_of([&] { f.run({ops::shape(f.s, quotient)}); }), Says("quotient") && Says("zero"));
}

TEST_CASE("a prepared run takes new values, and shares the session's variables", "[session]") {
  Fixture f;
  const Output v = f.variable(0);
  const Output x = f.input("x", Shape());
  PreparedRun accumulate = f.session.prepare({ops::assign_add(f.s, v, x)}, {x});
  std::vector<Tensor> results;
  for (const float step : {1.0F, 2.0F, 4.0F}) accumulate.run(std::vector{floats(Shape(), {step})}, results);
  CHECK(numbers(results.at(0)) == Numbers{7});
  CHECK(f.run({v}) == Numbers{7});
}

/// Reads as 0, 1, 2 and so on.
class Counting final : public Stream {
  void read(size_t first_byte, std::span<std::byte> to) const override {
    const size_t first = first_byte / sizeof(float);
    const std::span elements(reinterpret_cast<float*>(to.data()), to.size() / sizeof(float));
    std::iota(elements.begin(), elements.end(), static_cast<float>(first));
  }
};

TEST_CASE("a feed may be a stream if a scatter into a variable is its only use", "[session]") {
  constexpr int64_t kRows = 20'001;
  Fixture f;
  const Output v = ops::variable_v2(f.s, DType::float32, {1, 3});
  f.session.set_variables({{v, Tensor::zeros(DType::float32, {1, 3})}});
  const Output updates = f.input("updates");
  const Output written = ops::scatter_nd_update(f.s, v, Tensor::zeros(DType::int32, {kRows, 1}), updates);
  CHECK_FALSE(f.session.prepare({written, ops::neg(f.s, updates)}, {updates}).streams(0));

  PreparedRun scatter = f.session.prepare({written}, {updates});
  REQUIRE(scatter.streams(0));
  std::vector<Tensor> results;
  scatter.run(std::vector{Tensor(DType::float32, {kRows, 3}, std::make_shared<Counting>())}, results);
  CHECK(numbers(results.at(0)) == Numbers{60'000, 60'001, 60'002});
}

TEST_CASE("a trace lists each node's value or error, and writes only its targets", "[session]") {
  Fixture f;
  const Output v = f.variable(3);
  const Output squared = ops::square(f.s, v);
  ops::assign(f.s, v, squared);
  const Output unfed = f.input("unfed");
  const Output starved = ops::neg(f.s, unfed);

  const std::vector<TraceEntry> trace = f.session.trace({});
  const auto entry = [&](Output output) { return std::ranges::find(trace, output.node, &TraceEntry::node); };
  REQUIRE(entry(squared) != trace.end());
  CHECK(numbers(entry(squared)->outputs.at(0)) == Numbers{9});
  REQUIRE(entry(unfed) != trace.end());
  CHECK(entry(unfed)->error.has_value());
  CHECK(entry(starved) == trace.end());
  CHECK(f.run({v}) == Numbers{3});
}

}  // namespace gradscope::session_test
