#include <catch2/catch_test_macros.hpp>

#include "core/autodiff/gradients.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/source/source.h"
#include "core/runtime/session.h"
#include "tests/core/op_checks.h"

namespace gradscope::elementwise_rules_test {
namespace {

using op_checks::assorted;
using op_checks::check_gradients;
using op_checks::doubles;

TEST_CASE("The rules of binary ops agree with finite differences", "[gradients]") {
  // No two of these tie or divide evenly, so every op is smooth at them.
  const Tensor row = doubles({3}, {0.7, -1.9, 2.3});
  for (const char* op : {"Add", "AddV2", "Sub", "Mul", "Div", "RealDiv", "FloorMod", "Maximum", "Minimum"}) {
    check_gradients({op, {doubles({3}, {1.5, 0.8, -1.1}), row}});
    check_gradients({op, {doubles({2, 1}, {1.5, -0.8}), row}});
    check_gradients({op, {row, doubles({}, {1.3})}});
  }
}

TEST_CASE("The rules of Neg, Square and AddN agree with finite differences", "[gradients]") {
  check_gradients({"Neg", {assorted({3})}});
  check_gradients({"Square", {assorted({3})}});
  check_gradients({"AddN", {assorted({2}), assorted({2}), assorted({2})}});
}

TEST_CASE("The rules of both selects agree with finite differences", "[gradients]") {
  const Tensor condition = Tensor::of({2}, {true, false});
  check_gradients({"Select", {condition, assorted({2, 3}), assorted({2, 3})}});
  check_gradients({"SelectV2", {condition, assorted({3, 1}), assorted({})}});
}

TEST_CASE("The rules of MatMul agree with finite differences", "[gradients]") {
  check_gradients({"MatMul", {assorted({2, 3}), assorted({3, 4})}});
  check_gradients({"MatMul", {assorted({3, 2}), assorted({3, 4})}, {{"transpose_a", true}}});
  check_gradients({"MatMul", {assorted({2, 3}), assorted({4, 3})}, {{"transpose_b", true}}});
  check_gradients({"MatMul", {assorted({3, 2}), assorted({4, 3})}, {{"transpose_a", true}, {"transpose_b", true}}});
}

TEST_CASE("A cast between floats gives its gradient the input's dtype", "[gradients]") {
  Graph graph;
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {});
  const Outputs dx = add_gradients(graph, {ops::square(s, ops::cast(s, x, DType::float64))}, {x});
  CHECK(Session(graph).run(dx, {{x, 3.0}})[0].scalar<float>() == 6);
}

}  // namespace
}  // namespace gradscope::elementwise_rules_test
