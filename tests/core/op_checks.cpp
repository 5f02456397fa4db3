#include "tests/core/op_checks.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>

#include "core/autodiff/gradients.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/source/source.h"
#include "core/runtime/session.h"

namespace gradscope::op_checks {
namespace {

enum class Shapes : uint8_t { known, first_size_unknown, rank_only, unknown, not_inferred };

struct Knowledge {
  Shapes shapes;
  bool constant_integers;
};

template <class Check>
void for_each_knowledge(const Call& call, const Check& check) {
  using enum Shapes;
  for (const Shapes shapes : {known, first_size_unknown, rank_only, unknown, not_inferred}) {
    for (const bool constant_integers : {true, false}) {
      std::string inputs;
      for (const Tensor& x : call.inputs) inputs += kIntegers.contains(x.dtype()) ? cat(x.integers()) : cat(x.shape());
      CAPTURE(call.op, inputs, shapes, constant_integers);
      check(Knowledge{shapes, constant_integers});
    }
  }
}

Shape declared(const Shape& actual, Shapes shapes) {
  if (shapes == Shapes::unknown) return Shape::unknown();
  if (shapes == Shapes::rank_only) return Shape::of_rank(actual.rank());
  return shapes == Shapes::first_size_unknown && actual.rank() > 0 ? actual.with(0, kUnknown) : actual;
}

/// A graph that makes the call, with the feeds that it needs.
struct Trial {
  Graph graph;
  std::vector<Feed> feeds;
  Outputs results;

  Trial(const Call& call, Knowledge knowledge) : graph({.infer_shapes = knowledge.shapes != Shapes::not_inferred}) {
    std::vector<Input> inputs;
    for (const Tensor& value : call.inputs) {
      if (knowledge.constant_integers && kIntegers.contains(value.dtype())) {
        inputs.emplace_back(value);
        continue;
      }
      const Output fed = ops::placeholder(graph.root(), value.dtype(), declared(value.shape(), knowledge.shapes));
      feeds.push_back({fed, value});
      inputs.emplace_back(fed);
    }
    results = graph.root().add_op(call.op, inputs, call.attrs).all_outputs();
  }
};

/// Terms that depend on every element of `ys`, each in its own way, and not linearly.
Outputs weighted_squares(Trial& trial, Session& session, const Outputs& ys) {
  const Scope s = trial.graph.root();
  Outputs terms;
  for (const Output y : ys) {
    const Tensor weights = assorted(session.run({y}, trial.feeds)[0].shape());
    terms.push_back(ops::mul(s, ops::square(s, y), weights));
  }
  return terms;
}

/// A direction in which every element moves at its own rate, so that one difference checks them all.
double direction(int64_t at) { return std::sin(static_cast<double>(at + 1)); }

double central_difference(Session& session, const Outputs& terms, std::vector<Feed> feeds, size_t feed) {
  constexpr double kStep = 1e-6;
  const Tensor original = feeds[feed].value.as(DType::float64);
  double difference = 0;
  for (const double sign : {1, -1}) {
    Tensor moved = original.clone();
    for (int64_t at = 0; at < moved.size(); ++at) moved.mutable_data<double>()[at] += sign * kStep * direction(at);
    feeds[feed].value = moved;
    for (const Tensor& term : session.run(terms, feeds)) {
      for (const double element : term.elements<double>()) difference += sign * element;
    }
  }
  return difference / (2 * kStep);
}

/// Checks the gradients of a loss on `ys`, and returns them.
Outputs check_derivatives(Trial& trial, const Outputs& ys) {
  Session session(trial.graph);
  const Outputs terms = weighted_squares(trial, session, ys);
  Outputs gradients;
  for (size_t feed = 0; feed < trial.feeds.size(); ++feed) {
    const auto& [x, value] = trial.feeds[feed];
    if (x.dtype() != DType::float64) continue;
    gradients.push_back(add_gradients(trial.graph, terms, {x})[0]);
    const Tensor slopes = session.run({gradients.back()}, trial.feeds)[0];
    REQUIRE(cat(slopes.shape()) == cat(value.as(DType::float64).shape()));
    double slope = 0;
    double scale = 1;
    for (int64_t at = 0; at < slopes.size(); ++at) {
      slope += slopes.number_at(at) * direction(at);
      scale = std::max(scale, std::abs(slopes.number_at(at)));
    }
    const double expected = central_difference(session, terms, trial.feeds, feed);
    CAPTURE(feed, slope, expected);
    REQUIRE(std::abs(slope - expected) <= 1e-6 * scale);
  }
  return gradients;
}

}  // namespace

Tensor doubles(const Shape& shape, const std::vector<double>& elements) { return Tensor::of<double>(shape, elements); }

Tensor assorted(const Shape& shape) {
  Tensor tensor(DType::float64, shape);
  auto* elements = tensor.mutable_data<double>();
  for (int i = 0; i < shape.size(); ++i) elements[i] = (i % 3 == 1 ? -1 : 1) * (0.5 + (i * 37 % 101) / 101.0);
  return tensor;
}

Tensor integer(int32_t value) { return integers(Shape(), {value}); }
Tensor integers(const std::vector<int32_t>& elements) { return integers({std::ssize(elements)}, elements); }
Tensor integers(const Shape& shape, const std::vector<int32_t>& elements) {
  return Tensor::of<int32_t>(shape, elements);
}

std::vector<Tensor> evaluate(const Call& call) {
  const Trial trial(call, {Shapes::known, true});
  return Session(trial.graph).run(trial.results, trial.feeds);
}

void check_results(const Call& call, const std::vector<Tensor>& expected) {
  for_each_knowledge(call, [&](Knowledge knowledge) {
    const Trial trial(call, knowledge);
    const auto results = Session(trial.graph).run(trial.results, trial.feeds);
    REQUIRE(results.size() == expected.size());
    for (size_t i = 0; i < results.size(); ++i) {
      REQUIRE(cat(results[i].shape()) == cat(expected[i].shape()));
      REQUIRE(results[i].identical_to(expected[i]));
      REQUIRE(trial.results[i].shape().compatible_with(expected[i].shape()));
    }
  });
}

void check_refused(const Call& call, const std::string& phrase) {
  for_each_knowledge(call, [&](Knowledge knowledge) {
    const auto attempt = [&] {
      const Trial trial(call, knowledge);
      Session(trial.graph).run(trial.results, trial.feeds);
    };
    CHECK_THROWS_WITH(attempt(), Catch::Matchers::ContainsSubstring(phrase));
  });
}

void check_gradients(const Call& call) {
  for_each_knowledge(call, [&](Knowledge knowledge) {
    Trial trial(call, knowledge);
    const Outputs first = check_derivatives(trial, trial.results);
    REQUIRE(!first.empty());
    check_derivatives(trial, first);
  });
}

std::string gradient_ops(Graph& graph, Output y, const Outputs& xs) {
  const Output seed = ops::placeholder(graph.root(), y.dtype(), y.shape());
  const size_t before = graph.nodes().size();
  add_gradients(graph, {y}, xs, {.seeds = std::vector<Input>{seed}});
  std::string types;
  for (const Node* node : std::span(graph.nodes()).subspan(before)) {
    if (node->op != "Const") types += (types.empty() ? "" : " ") + node->op;
  }
  return types;
}

}  // namespace gradscope::op_checks
