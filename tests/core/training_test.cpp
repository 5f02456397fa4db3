#include <catch2/catch_approx.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "core/gradscope.h"
#include "tests/core/refusal.h"
#include "tests/core/running.h"

namespace gradscope::training_test {

using namespace running;

TEST_CASE("each optimiser finds the bottom of a bowl, with either kind of variable", "[training]") {
  const Optimizer optimizer = GENERATE(Optimizer::sgd, Optimizer::momentum, Optimizer::adam);
  const VariableKind kind = GENERATE(VariableKind::ref, VariableKind::resource);
  Graph graph;
  const Scope s = graph.root();
  const Output w = variable(s, "w", floats({2}, {0, 0}), kind);
  const Output value = kind == VariableKind::ref ? w : ops::read_variable_op(s, w);
  const Output loss = ops::squared_difference(s, value, floats({2}, {3, -1}));
  const Training training = minimize(s, ops::sum(s, loss, 0), {.optimizer = optimizer, .learning_rate = 0.1});
  CHECK(training.variables == Outputs{w});
  CHECK(training.gradients[0].node->name.starts_with("train/gradients/"));

  Session session(graph);
  session.run({}, {}, {&initialize_variables(s)});
  for (int step = 0; step < 200; ++step) session.run({}, {}, {training.step});
  const Numbers found = numbers(session, w);
  CHECK(found[0] == Catch::Approx(3).margin(1e-2));
  CHECK(found[1] == Catch::Approx(-1).margin(1e-2));
}

TEST_CASE("variables move from one session to another, all or none", "[training]") {
  Graph graph;
  const Output a = variable(graph.root(), "a", floats({2}, {1, 2}));
  const Output b = variable(graph.root(), "b", 3.0);
  Session first(graph);
  first.run({}, {}, {&initialize_variables(graph.root())});

  Session second(graph);
  CHECK_REFUSAL(second.set_variables({{b, 5.0}, {a, floats({3}, {1, 2, 3})}}), invalid_argument, "[2]");
  CHECK(second.variables().empty());
  for (const auto& [handle, value] : first.variables()) second.set_variables({{handle, value}});
  CHECK(numbers(second, a) == Numbers{1, 2});
  CHECK(numbers(second, b) == Numbers{3});
}

}  // namespace gradscope::training_test
