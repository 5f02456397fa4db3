#include "core/autodiff/gradients.h"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "core/ops/array/array.h"
#include "core/ops/elementwise/define.h"
#include "core/ops/linalg/linalg.h"
#include "core/ops/source/source.h"
#include "core/ops/variable/variable.h"
#include "core/runtime/session.h"

namespace gradscope::gradients_test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Names = std::vector<std::string>;
using Numbers = std::vector<double>;

GradientOptions seeded(std::vector<Input> seeds) { return {.seeds = std::move(seeds)}; }

/// The built-in ops, and two that triple a number: one with a gradient rule and one without.
const Registry& test_ops() {
  static const Registry registry = [] {
    Registry all = builtin_ops();
    ops::unary_op(all, "Mystery", "3x, without a rule.", kFloats).kernel(ops::for_floats([](auto x) { return 3 * x; }));
    all.define_like("Mystery", "Triple", "3x.").gradient([](const Backward& b) {
      return ops::mul(b.scope, b.dy(), 3);
    });
    return all;
  }();
  return registry;
}

/// A graph with a scalar x, which is fed 3.
struct Sandbox {
  Graph graph{{.ops = &test_ops()}};
  Scope s = graph.root();
  Output x = input("x", {});
  std::vector<Feed> feeds{{x, 3.0}};

  Output input(std::string_view name, const Shape& shape) const {
    return ops::placeholder(s.with_op_name(name), DType::float32, shape);
  }

  /// The elements of all the tensors, end to end.
  Numbers values(const Outputs& outputs) const {
    Numbers numbers;
    for (const Tensor& tensor : Session(graph).run(outputs, feeds)) {
      for (int64_t i = 0; i < tensor.size(); ++i) numbers.push_back(tensor.number_at(i));
    }
    return numbers;
  }

  Numbers slopes(const Outputs& ys, const Outputs& xs, const GradientOptions& options = {}) {
    return values(add_gradients(graph, ys, xs, options));
  }

  /// The names of the nodes that a call adds.
  Names added_by(const Outputs& ys, const Outputs& xs, const GradientOptions& options = {}) {
    const size_t before = graph.nodes().size();
    add_gradients(graph, ys, xs, options);
    Names names;
    for (const Node* node : std::span(graph.nodes()).subspan(before)) names.push_back(node->name);
    return names;
  }

  /// The message of a call that must fail with `code` and add nothing.
  std::string refusal(Code code, const Outputs& ys, const Outputs& xs, const GradientOptions& options = {}) {
    const size_t before = graph.nodes().size();
    try {
      add_gradients(graph, ys, xs, options);
    } catch (const Error& error) {
      CHECK(name_of(error.code()) == name_of(code));
      CHECK(graph.nodes().size() == before);
      return error.what();
    }
    FAIL("the call succeeded");
    return {};
  }

  int64_t count(std::string_view op) const { return std::ranges::count(graph.nodes(), op, &Node::op); }
};

TEST_CASE_METHOD(Sandbox, "MatMul's gradient is three nodes under the named scope", "[gradients]") {
  const Output a = input("a", {2, 3});
  const Output b = input("b", {3, 4});
  const Output y = ops::mat_mul(s, a, b);
  CHECK(added_by({y}, {a, b}, {.scope = "gradscope"}) ==
        Names{"gradscope/OnesLike", "gradscope/MatMul", "gradscope/MatMul_1"});

  const Node& da = graph.node("gradscope/MatMul");
  CHECK(da.input_names() == Names{"gradscope/OnesLike", "b"});
  CHECK((!da.attr<bool>("transpose_a") && da.attr<bool>("transpose_b")));
  CHECK(da.origin == y.node);
  const Node& db = graph.node("gradscope/MatMul_1");
  CHECK(db.input_names() == Names{"a", "gradscope/OnesLike"});
  CHECK((db.attr<bool>("transpose_a") && !db.attr<bool>("transpose_b")));
  CHECK(db.origin == y.node);

  CHECK(added_by({y}, {a, b}, seeded({input("seed", {2, 4})})) == Names{"gradients/MatMul", "gradients/MatMul_1"});
  CHECK(added_by({y}, {b}, {.scope = "only_b"}) == Names{"only_b/OnesLike", "only_b/MatMul"});
}

TEST_CASE_METHOD(Sandbox, "The result is the gradient of the sum of the seeded ys", "[gradients]") {
  const Output y0 = ops::square(s, x);
  const Output y1 = ops::square(s, y0);
  CHECK(slopes({y1}, {x}) == Numbers{108});
  CHECK(slopes({y0, y1}, {x}) == Numbers{114});
  CHECK(slopes({y0}, {x}, seeded({add_gradients(graph, {y1}, {y0})[0]})) == Numbers{108});
  CHECK(slopes({y0, y1}, {x}, seeded({10, 0.5})) == Numbers{114});
  CHECK(slopes({y0, y0}, {x}) == Numbers{12});
  CHECK(slopes({y1}, {x, y0, x}) == Numbers{108, 18, 108});
  CHECK(slopes({x}, {x}) == Numbers{1});
}

TEST_CASE_METHOD(Sandbox, "One y may feed another", "[gradients]") {
  feeds = {{x, 2.0}};
  const Output a = ops::square(s, x);
  const Output b = ops::mul(s, a, x);
  CHECK(slopes({a, b}, {x}) == Numbers{16});
  CHECK(slopes({b, a}, {x}) == Numbers{16});
}

TEST_CASE_METHOD(Sandbox, "Gradients differentiate again", "[gradients]") {
  Outputs derivative{ops::square(s, ops::square(s, x))};
  for (const double expected : {108, 108, 72, 24}) {
    derivative = add_gradients(graph, derivative, {x});
    CHECK(values(derivative) == Numbers{expected});
  }
}

TEST_CASE_METHOD(Sandbox, "A scope name that is a node, or leads to one, gets a suffix", "[gradients]") {
  const Output y = ops::neg(s.sub_scope("model").sub_scope("layer"), x);
  CHECK(added_by({y}, {x}) == Names{"gradients/OnesLike", "gradients/Neg"});
  CHECK(added_by({y}, {x}) == Names{"gradients_1/OnesLike", "gradients_1/Neg"});
  CHECK(added_by({y}, {x}, {.scope = "x"})[0] == "x_1/OnesLike");
  CHECK(added_by({y}, {x}, {.scope = "model"})[0] == "model_1/OnesLike");
  CHECK(added_by({y}, {x}, {.scope = "mod"})[0] == "mod/OnesLike");
  CHECK(added_by({y}, {x}, {.scope = "model/backward"})[0] == "model/backward/OnesLike");
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {x}, {.scope = "a b"}), ContainsSubstring("a b"));
}

TEST_CASE_METHOD(Sandbox, "Each new node lies flat, with its forward node and that node's device", "[gradients]") {
  const Output inner = ops::square(s.sub_scope("first").with_device("/job:a"), x);
  const Output outer = ops::mul(s.sub_scope("second").with_device("/job:b"), inner, inner);
  const Names added = added_by({outer}, {x});
  for (const std::string& name : added) {
    INFO(name);
    const Node& node = graph.node(name);
    CHECK(name.substr(0, name.rfind('/')) == "gradients");
    REQUIRE((node.origin == inner.node || node.origin == outer.node));
    CHECK(node.device == node.origin->device);
  }
  CHECK(graph.node(added.front()).origin == outer.node);
  CHECK(graph.node(added.back()).origin == inner.node);
}

TEST_CASE_METHOD(Sandbox, "Contributions to a tensor meet in one AddN", "[gradients]") {
  const Outputs dx = add_gradients(graph, {ops::neg(s, x), ops::square(s, x), ops::mul(s, x, 5)}, {x});
  CHECK(count("AddN") == 1);
  CHECK(dx[0].node->inputs.size() == 3);
  CHECK(values(dx) == Numbers{10});
}

TEST_CASE_METHOD(Sandbox, "Known shapes leave no nodes that undo nothing", "[gradients]") {
  const Output a = input("a", {2, 3});
  const Output b = input("b", {2, 3});
  CHECK(added_by({ops::mul(s, ops::add_v2(s, a, 1), b)}, {a, b}) ==
        Names{"gradients/OnesLike", "gradients/Mul", "gradients/Mul_1"});

  const Output bias = input("bias", {3});
  add_gradients(graph, {ops::add_v2(s, a, bias)}, {a, bias});
  CHECK(count("Sum") == 1);
  CHECK(count("Shape") + count("Reshape") == 0);
}

TEST_CASE_METHOD(Sandbox, "Broadcasting is undone where shapes are unknown", "[gradients]") {
  const Output a = input("a", Shape::unknown());
  const Output b = input("b", Shape::unknown());
  feeds = {{a, Tensor::of<float>({2, 1}, {1, 2})}, {b, Tensor::of<float>({3}, {10, 20, 30})}};
  CHECK(slopes({ops::mul(s, a, b)}, {a, b}) == Numbers{60, 60, 3, 3, 3});
}

TEST_CASE_METHOD(Sandbox, "A variable's gradient sums over its reads", "[gradients]") {
  const Output handle = ops::var_handle_op(s, DType::float32, {});
  const Output first = ops::read_variable_op(s, handle);
  const Output second = ops::read_variable_op(s, handle);
  const Output old_style = ops::variable_v2(s, DType::float32, {});
  feeds = {{handle, 3.0}, {old_style, 5.0}};
  CHECK(slopes({ops::mul(s, first, second), ops::mul(s, old_style, old_style)}, {handle, old_style}) == Numbers{6, 10});
}

TEST_CASE_METHOD(Sandbox, "Integer arithmetic differentiates", "[gradients]") {
  const Output n = ops::placeholder(s, DType::int32, {});
  feeds = {{n, 2}};
  CHECK(slopes({ops::mul(s, ops::square(s, n), n)}, {n}) == Numbers{12});
  CHECK(slopes({ops::div(s, 8, n)}, {n}) == Numbers{-2});
  CHECK(slopes({ops::neg(s, ops::cast(s, n, DType::int64))}, {n}) == Numbers{-1});
}

TEST_CASE_METHOD(Sandbox, "An op without a gradient blocks its own path alone, and is named", "[gradients]") {
  const Scope wall = s.sub_scope("wall");
  for (const Output blocker : {ops::stop_gradient(wall, x), ops::ones_like(wall, x), ops::less(wall, x, 5),
                               ops::cast(wall, x, DType::int32), ops::size(wall, x)}) {
    INFO(blocker.name());
    const Output y = blocker.dtype() == DType::float32 ? blocker : ops::cast(s, blocker, DType::float32);
    CHECK(slopes({ops::add_v2(s, y, ops::square(s, x))}, {x}) == Numbers{6});
    CHECK_THAT(refusal(Code::invalid_argument, {blocker}, {x}), ContainsSubstring(blocker.node->name));
    CHECK(slopes({y}, {x}, {.unconnected = Unconnected::zero}) == Numbers{0});
  }
}

TEST_CASE_METHOD(Sandbox, "An x without a path is an error, or zeros on request", "[gradients]") {
  const Output apart = input("apart", {2});
  feeds.push_back({apart, Numbers{7, 8}});
  const Output y = ops::square(s.with_control_dependencies({apart.node}), x);
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {x, apart}), ContainsSubstring("apart") && ContainsSubstring("path"));
  CHECK(slopes({y}, {x, apart}, {.unconnected = Unconnected::zero}) == Numbers{6, 0, 0});
}

TEST_CASE_METHOD(Sandbox, "An op without a rule is refused, seeded or not, if it is on the path", "[gradients]") {
  const Output mystery = s.with_op_name("riddle").add_op("Mystery", {x}).output();
  const Output y = ops::square(s, mystery);
  const auto names_op = ContainsSubstring("No gradient defined for op: Mystery");
  CHECK_THAT(refusal(Code::not_found, {y}, {x}), names_op && ContainsSubstring("riddle"));
  CHECK_THAT(refusal(Code::not_found, {mystery}, {x}, seeded({1})), names_op && ContainsSubstring("riddle"));

  // The refused calls have not used up the scope's name.
  CHECK(added_by({y}, {mystery})[0] == "gradients/OnesLike");
  CHECK(slopes({y}, {mystery}) == Numbers{18});
  CHECK(slopes({ops::mul(s, ops::stop_gradient(s, mystery), x)}, {x}) == Numbers{9});
}

TEST_CASE_METHOD(Sandbox, "A program's own op brings its own rule", "[gradients]") {
  CHECK(slopes({ops::square(s, s.add_op("Triple", {x}).output())}, {x}) == Numbers{54});
}

TEST_CASE_METHOD(Sandbox, "Seeds must match the ys, and tensors must belong to the graph", "[gradients]") {
  const Output y = ops::square(s, x);
  const Output wide = input("wide", {2});
  const Output integer = ops::placeholder(s, DType::int32, {});
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {x}, seeded({1, 2})), ContainsSubstring("seed"));
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {x}, seeded({wide})), ContainsSubstring("seed"));
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {x}, seeded({integer})), ContainsSubstring("seed"));
  const Sandbox other;
  CHECK_THAT(refusal(Code::invalid_argument, {y}, {other.x}), ContainsSubstring("graph"));
}

TEST_CASE_METHOD(Sandbox, "Maximum and Minimum give a tie to the first input", "[gradients]") {
  const Output twin = input("twin", {});
  feeds.push_back({twin, 3.0});
  CHECK(slopes({ops::maximum(s, x, twin)}, {x, twin}) == Numbers{1, 0});
  CHECK(slopes({ops::minimum(s, x, twin)}, {x, twin}) == Numbers{1, 0});
}

TEST_CASE_METHOD(Sandbox, "A long chain differentiates without recursion", "[gradients]") {
  Output y = x;
  for (int link = 0; link < 20'001; ++link) y = ops::identity(s, y);
  CHECK(slopes({ops::neg(s, y)}, {x}) == Numbers{-1});
}

}  // namespace
}  // namespace gradscope::gradients_test
