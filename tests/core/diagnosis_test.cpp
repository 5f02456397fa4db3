#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "core/gradscope.h"
#include "tests/core/running.h"

namespace gradscope::diagnosis_test {

using namespace running;

TEST_CASE("a gradient check names the node whose rule is wrong", "[diagnosis]") {
  Registry registry = builtin_ops();
  registry.define_like("Square", "BadSquare", "Squares, with the gradient of the identity.").gradient(ops::pass_dy);
  Graph graph({.ops = &registry});
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {2});
  const Output good = ops::tanh(s, x);
  const Node& bad = s.add_op("BadSquare", {good});
  const Output y = ops::exp(s, bad.output());
  const std::vector<Feed> feeds{{x, floats({2}, {0.25F, -1})}};
  Session session(graph);
  const size_t nodes = graph.nodes().size();

  CHECK(check_gradients(graph, session, {good}, {x}, feeds).ok);
  const GradientCheck check = check_gradients(graph, session, {y}, {x}, feeds);
  CHECK_FALSE(check.ok);
  CHECK(check.culprit == &bad);
  CHECK(check.comparisons[check.worst].index == Dims{1});
  CHECK(graph.nodes().size() == nodes);
}

TEST_CASE("the NaN from the side of a Select that was not taken is traced to its forward node", "[diagnosis]") {
  Graph graph;
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {2});
  const Output logarithm = ops::log(s, x);
  const Output is_positive = ops::greater(s, x, 0.0);
  const Outputs dx = add_gradients(graph, {ops::select(s, is_positive, logarithm, floats({2}, {0, 0}))}, {x});
  Session session(graph);

  CHECK_FALSE(explain_non_finite(session, dx, {{x, floats({2}, {4, 1})}}));
  const auto found = explain_non_finite(session, dx, {{x, floats({2}, {4, 0})}});
  REQUIRE(found);
  CHECK(found->source.node->origin == logarithm.node);
  CHECK(found->index == Dims{1});
  CHECK(std::isnan(found->value));
  CHECK(found->path.back() == dx[0].node);
}

TEST_CASE("a diagnosis names a dead activation, and leaves the graph as it was", "[diagnosis]") {
  Graph graph;
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {kUnknown, 2});
  const Output bias = ops::placeholder(s, DType::float32, {2});
  const Output hidden = ops::relu(s, ops::add(s, x, bias));
  const Loss loss = add_loss(s, hidden);
  CHECK(loss.kind == LossKind::cross_entropy);
  CHECK(default_output(graph) == loss.value);
  Session session(graph);
  const size_t nodes = graph.nodes().size();
  const auto diagnose_with = [&](float offset) {
    const std::vector<Feed> given{{bias, floats({2}, {offset, offset})}};
    std::vector<Feed> feeds = random_batch(graph, {loss.value}, {.given = given});
    feeds.push_back(given[0]);
    return diagnose(graph, session, loss.value, feeds, Outputs{bias});
  };

  CHECK(diagnose_with(0).findings.empty());
  const Diagnosis found = diagnose_with(-30);
  REQUIRE(found.findings.size() == 1);
  CHECK(found.findings[0].kind == FindingKind::dead);
  CHECK(found.findings[0].node == hidden.node);
  CHECK(found.findings[0].affected == Outputs{bias});
  CHECK(graph.nodes().size() == nodes);
}

TEST_CASE("a diagnosis knows an activation by its definition, whatever its name", "[diagnosis]") {
  Registry registry = builtin_ops();
  registry.define_like("Tanh", "Squash", "A copy of Tanh.");
  Graph graph({.ops = &registry});
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {2, 2});
  const Output hidden = s.add_op("Squash", {x}).output();
  Session session(graph);

  const Diagnosis found = diagnose(graph, session, hidden, {{x, floats({2, 2}, {30, -30, 20, 40})}}, Outputs{x});
  REQUIRE(found.findings.size() == 1);
  CHECK(found.findings[0].kind == FindingKind::saturated);
  CHECK(found.findings[0].node == hidden.node);
}

TEST_CASE("a diagnosis finds a gradient that fades over many steps", "[diagnosis]") {
  Graph graph;
  const Scope s = graph.root();
  const Output x = ops::placeholder(s, DType::float32, {});
  Output y = x;
  for (int i = 0; i < 12; ++i) y = ops::sigmoid(s, y);
  Session session(graph);
  const Diagnosis found = diagnose(graph, session, y, {{x, floats({}, {0.5F})}}, std::nullopt);
  REQUIRE(found.findings.size() == 1);
  CHECK(found.findings[0].kind == FindingKind::vanishing);
  CHECK(found.tensors.size() == 13);
}

}  // namespace gradscope::diagnosis_test
