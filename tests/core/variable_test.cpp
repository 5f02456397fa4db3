#include "core/ops/variable/variable.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "core/autodiff/gradients.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/scatter/scatter.h"
#include "tests/core/running.h"

namespace gradscope::variable_test {

using namespace running;

/// A float32 variable of either kind, in a session of either kind.
struct Fixture {
  bool is_resource = GENERATE(false, true);
  Graph graph;
  Scope s = graph.root();
  Session session{graph, {.optimize = GENERATE(false, true)}};

  Output declare(const Shape& shape, const Attrs& attrs = {}) const {
    const Scope named = s.with_op_name("weights");
    return (is_resource ? ops::var_handle_op : ops::variable_v2)(named, DType::float32, shape, attrs);
  }
  /// `op` is Assign, AssignAdd or AssignSub.
  const Node* write(const std::string& op, Output v, const Input& value, const Attrs& attrs = {}) const {
    return &s.add_op(is_resource ? op + "VariableOp" : op, {v, value}, attrs);
  }
  Output read(Output v) const { return is_resource ? ops::read_variable_op(s, v) : ops::identity(s, v); }
  void run(const Node* target, const std::vector<Feed>& feeds = {}) { session.run({}, feeds, {target}); }
};

TEST_CASE("a variable keeps its value between runs, in its own session", "[variable]") {
  Fixture f;
  const Output v = f.declare({2});
  const Output ready = (f.is_resource ? ops::var_is_initialized_op : ops::is_variable_initialized)(f.s, v);
  CHECK(numbers(f.session, ready) == Numbers{0});

  const Node* initialize = f.write("Assign", v, floats({2}, {1, 2}));
  const Node* grow = f.write("AssignAdd", v, floats({2}, {10, 20}));
  for (const Node* step : {initialize, grow, grow, f.write("AssignSub", v, floats({2}, {1, 1}))}) f.run(step);
  CHECK(numbers(f.session, f.read(v)) == Numbers{20, 41});
  CHECK(numbers(f.session, ready) == Numbers{1});
  CHECK(numbers(Session(f.graph).run({ready})[0]) == Numbers{0});

  f.run(initialize);
  CHECK(numbers(f.session, v) == Numbers{1, 2});
}

TEST_CASE("using a variable before it has a value names it", "[variable]") {
  Fixture f;
  const Output v = f.declare(GENERATE(Shape{2}, Shape{kUnknown}, Shape::unknown()));
  const Tensor pair = floats({2}, {1, 2});
  const Node& scatter = f.s.add_op(f.is_resource ? "ResourceScatterNdAdd" : "ScatterNdAdd", {v, Dims{0, 1}, pair});
  for (const Node* use : {ops::square(f.s, f.read(v)).node, f.write("AssignAdd", v, pair), &scatter}) {
    CHECK_THAT(error_of([&] { f.run(use); }), Says("FAILED_PRECONDITION") && Says("weights"));
  }
}

TEST_CASE("a value must fit the variable's dtype and declared shape", "[variable]") {
  Fixture f;
  const Output v = f.declare({2});
  const Output anything = ops::placeholder(f.s, DType::float32);
  f.run(f.write("Assign", v, floats({2}, {1, 2})));
  const Tensor triple = floats({3}, {1, 2, 3});
  for (const char* op : {"Assign", "AssignAdd", "AssignSub"}) {
    CHECK_THAT(error_of([&] { f.write(op, v, triple); }), Says("shape [3]") && Says("weights"));
    CHECK_THAT(error_of([&] { f.run(f.write(op, v, anything), {{anything, triple}}); }), Says("shape [3]"));
    CHECK_THAT(error_of([&] { f.write(op, v, Tensor::of<int32_t>({2}, {1, 2})); }), Says("int32"));
  }
  CHECK_THAT(error_of([&] { f.write("Assign", v, triple, {{"validate_shape", false}}); }), Says("shape [3]"));
  CHECK(numbers(f.session, v) == Numbers{1, 2});
}

TEST_CASE("a size left open may change, unless the assignment validates it", "[variable]") {
  Fixture f;
  const Output v = f.declare({kUnknown});
  const Output doubled = ops::mul(f.s, f.read(v), 2);
  const Output value = ops::placeholder(f.s, DType::float32);
  const Node* strict = f.write("Assign", v, value, {{"validate_shape", true}});
  const Node* loose = f.write("Assign", v, value, {{"validate_shape", false}});

  f.run(strict, {{value, floats({1}, {1})}});
  CHECK(numbers(f.session, doubled) == Numbers{2});
  CHECK_THAT(error_of([&] { f.run(strict, {{value, floats({2}, {3, 4})}}); }), Says("needs [1]"));
  f.run(loose, {{value, floats({2}, {3, 4})}});
  CHECK(numbers(f.session, doubled) == Numbers{6, 8});
  if (f.is_resource) CHECK(numbers(f.session, ops::variable_shape(f.s, v)) == Numbers{2});
}

TEST_CASE("variables with one shared name are one variable, within a container", "[variable]") {
  Fixture f;
  const Attrs shared{{"shared_name", std::string("w")}};
  const Attrs elsewhere{{"shared_name", std::string("w")}, {"container", std::string("other")}};
  f.run(f.write("Assign", f.declare(Shape(), shared), 3));
  CHECK(numbers(f.session, f.read(f.declare(Shape(), shared))) == Numbers{3});
  CHECK_THAT(error_of([&] { numbers(f.session, f.read(f.declare(Shape(), elsewhere))); }), Says("uninitialized"));
}

TEST_CASE("a variable can be updated with its own value", "[variable]") {
  Fixture f;
  const Output v = f.declare({3});
  f.run(f.write("Assign", v, floats({3}, {1, 2, 3})));
  f.run(&f.s.add_op(f.is_resource ? "ResourceScatterNdUpdate" : "ScatterNdUpdate", {v, Dims{1, 2, 0}, f.read(v)}));
  f.run(f.write("AssignAdd", v, f.read(v)));
  CHECK(numbers(f.session, v) == Numbers{6, 2, 4});
}

TEST_CASE("a variable's gradient is dense and sums over its reads", "[variable]") {
  Fixture f;
  const Output v = f.declare(GENERATE(Shape{3}, Shape::unknown()));
  f.run(f.write("Assign", v, floats({3}, {1, 2, 3})));
  const Outputs ys{ops::square(f.s, f.read(v)), ops::gather_nd(f.s, f.read(v), Dims{2})};
  CHECK(numbers(f.session, add_gradients(f.graph, ys, {v})[0]) == Numbers{2, 4, 7});
}

TEST_CASE("a scatter changes a variable's own memory", "[variable]") {
  Fixture f;
  const Output v = f.declare({1000});
  f.run(f.write("Assign", v, Tensor::zeros(DType::float32, {1000})));
  const Node& scatter = f.s.add_op(f.is_resource ? "ResourceScatterNdAdd" : "ScatterNdAdd", {v, Dims{7}, Dims{1}});
  f.run(&scatter);  // The first write leaves the constant's memory.
  // Unlike a session's run, a prepared one hands out the variable's memory.
  PreparedRun fetch = f.session.prepare({v}, {});
  const auto memory = [&] {
    std::vector<Tensor> results;
    fetch.run({}, results);
    return results[0].data();
  };
  const void* before = memory();
  f.run(&scatter);
  CHECK(memory() == before);
  CHECK(numbers(f.session, v)[7] == 2);
}

}  // namespace gradscope::variable_test
