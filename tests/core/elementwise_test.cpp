#include "core/ops/elementwise/elementwise.h"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "core/kernels/elementwise.h"
#include "core/kernels/matmul.h"
#include "core/ops/source/source.h"
#include "core/runtime/session.h"

namespace gradscope::elementwise_test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;
using Bools = std::vector<bool>;
using Strings = std::vector<std::string>;

constexpr float kNaN = std::numeric_limits<float>::quiet_NaN();
constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr int32_t kLeast = std::numeric_limits<int32_t>::min();
constexpr int32_t kMost = std::numeric_limits<int32_t>::max();

template <class T>
Tensor row(std::initializer_list<T> elements) {
  return Tensor::of<T>({std::ssize(elements)}, elements);
}

/// 0, 1, 2, …
template <class T>
Tensor counting(const Shape& shape) {
  Tensor tensor(dtype_of<T>, shape);
  std::iota(tensor.mutable_data<T>(), tensor.mutable_data<T>() + tensor.size(), T{0});
  return tensor;
}

/// Runs one op on fed tensors, whose shapes the graph does not know.
Tensor run_op(std::string_view op, const std::vector<Tensor>& operands, const Attrs& attrs = {}) {
  Graph graph;
  std::vector<Input> inputs;
  std::vector<Feed> feeds;
  for (const Tensor& operand : operands) {
    feeds.push_back({ops::placeholder(graph.root(), operand.dtype()), operand});
    inputs.emplace_back(feeds.back().output);
  }
  const Output result = graph.root().add_op(op, inputs, attrs).output();
  return Session(graph).run({result}, feeds)[0];
}

template <class T>
std::vector<T> result(std::string_view op, const std::vector<Tensor>& operands, const Attrs& attrs = {}) {
  const Tensor tensor = run_op(op, operands, attrs);
  return {tensor.elements<T>().begin(), tensor.elements<T>().end()};
}

/// The element of `operand` that broadcasting puts at `index` of `shape`.
double broadcast_element(const Tensor& operand, const Shape& shape, int64_t index) {
  int64_t source = 0;
  int64_t stride = 1;
  for (int64_t axis = -1; axis >= -operand.rank(); --axis) {
    source += index % shape[axis] % operand.dim(axis) * stride;
    stride *= operand.dim(axis);
    index /= shape[axis];
  }
  return operand.number_at(source);
}

/// Some last axes of `sizes`, with some of them set to 1.
Shape operand_shape(Dims sizes, std::mt19937& random) {
  sizes.erase(sizes.begin(), sizes.begin() + static_cast<int>(random() % 2 * (random() % (sizes.size() + 1))));
  for (int64_t& size : sizes) size = random() % 3 == 0 ? 1 : size;
  return sizes;
}

TEST_CASE("Broadcasting agrees with index arithmetic", "[elementwise]") {
  const Dims long_sizes{0, 7, 128, 255, 512, 513, 1100};
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    Dims sizes(1 + random() % 4);
    for (int64_t& size : sizes) size = 1 + static_cast<int64_t>(random() % 3);
    sizes[random() % sizes.size()] = long_sizes[random() % long_sizes.size()];
    Tensor condition(DType::boolean, operand_shape(sizes, random));
    std::generate_n(condition.mutable_data<bool>(), condition.size(), [&] { return random() % 2 == 0; });
    const auto make = trial % 2 == 0 ? counting<float> : counting<int64_t>;
    const Tensor t = make(operand_shape(sizes, random));
    const Tensor e = make(operand_shape(sizes, random));
    INFO(cat(condition.shape(), " ? ", t.shape(), " : ", e.shape()));

    const Tensor picked = run_op("SelectV2", {condition, t, e});
    const Shape shape = broadcast(condition.shape(), broadcast(t.shape(), e.shape()));
    REQUIRE(picked.shape() == shape);
    int64_t wrong = 0;
    for (int64_t i = 0; i < picked.size(); ++i) {
      wrong += picked.number_at(i) != broadcast_element(broadcast_element(condition, shape, i) != 0 ? t : e, shape, i);
    }
    REQUIRE(wrong == 0);
  }
}

TEST_CASE("A loop can write over its own operand", "[elementwise]") {
  Tensor table = counting<float>({400, 3});
  const std::vector<Tensor> operands{table, counting<float>({3})};
  kernels::apply_elementwise(builtin_ops().find("Sub")->elementwise.float32, operands, table, 0);
  int64_t wrong = 0;
  for (int64_t i = 0; i < table.size(); ++i) wrong += table.number_at(i) != static_cast<double>(i - i % 3);
  CHECK(wrong == 0);
}

TEST_CASE("Strings are joined, compared and selected, with broadcasting", "[elementwise]") {
  const Tensor column = Tensor::of<std::string>({2, 1}, {"a", "b"});
  const Tensor letters = row<std::string>({"b", "c"});
  CHECK(result<std::string>("Add", {column, letters}) == Strings{"ab", "ac", "bb", "bc"});
  CHECK(result<bool>("Equal", {column, letters}) == Bools{false, false, true, false});
  CHECK(result<std::string>("SelectV2", {row({true, false}), column, letters}) == Strings{"a", "c", "b", "c"});
}

TEST_CASE("Integer arithmetic wraps", "[elementwise]") {
  CHECK(result<int32_t>("AddV2", {row({kMost, 2}), row({1, 3})}) == Ints{kLeast, 5});
  CHECK(result<int32_t>("AddN", {row({kMost}), row({1}), row({2})}) == Ints{kLeast + 2});
  CHECK(result<int32_t>("Sub", {row({kLeast, 2}), row({1, 3})}) == Ints{kMost, -1});
  CHECK(result<int32_t>("Mul", {row({kMost, -2}), row({2, 3})}) == Ints{-2, -6});
  CHECK(result<int32_t>("Neg", {row({kLeast, 2})}) == Ints{kLeast, -2});
  CHECK(result<int32_t>("Square", {row({65536, -3})}) == Ints{0, 9});
  CHECK(result<int32_t>("Div", {row({kLeast}), row({-1})}) == Ints{kLeast});
  CHECK(result<int32_t>("FloorDiv", {row({kLeast}), row({-1})}) == Ints{kLeast});
  CHECK(result<int32_t>("FloorMod", {row({kLeast}), row({-1})}) == Ints{0});
  CHECK(result<int32_t>("MatMul", {Tensor::of({1, 2}, {kMost, 1}), Tensor::of({2, 1}, {2, 5})}) == Ints{3});
}

TEST_CASE("Div rounds toward zero and FloorDiv down", "[elementwise]") {
  const std::vector<Tensor> integers{row({7, -7, 7, -7, -6}), row({2, 2, -2, -2, 2})};
  CHECK(result<int32_t>("Div", integers) == Ints{3, -3, -3, 3, -3});
  CHECK(result<int32_t>("FloorDiv", integers) == Ints{3, -4, -4, 3, -3});
  CHECK(result<int32_t>("FloorMod", integers) == Ints{1, 1, -1, -1, 0});
  const std::vector<Tensor> floats{row<float>({7, -7, 7, -7}), row<float>({2, 2, -2, -2})};
  CHECK(result<float>("Div", floats) == Floats{3.5, -3.5, -3.5, 3.5});
  CHECK(result<float>("FloorDiv", floats) == Floats{3, -4, -4, 3});
  CHECK(result<float>("FloorMod", floats) == Floats{1, 1, -1, -1});
}

TEST_CASE("Division by zero is an error for integers alone", "[elementwise]") {
  for (const char* op : {"Div", "FloorDiv", "FloorMod"}) {
    CHECK_THROWS_WITH(run_op(op, {row({1, 2}), row({1, 0})}), ContainsSubstring("zero") && ContainsSubstring(op));
  }
  CHECK(result<float>("RealDiv", {row({1.0F}), row({0.0F})}) == Floats{kInfinity});
}

TEST_CASE("Maximum and Minimum pass on a NaN from either side", "[elementwise]") {
  const std::vector<Tensor> operands{row<float>({kNaN, 1, 1, 5}), row<float>({1, kNaN, 2, 4})};
  for (const auto& [op, ordinary] : {std::pair{"Maximum", Floats{2, 5}}, std::pair{"Minimum", Floats{1, 4}}}) {
    const Floats picked = result<float>(op, operands);
    CHECK(std::isnan(picked[0]));
    CHECK(std::isnan(picked[1]));
    CHECK(Floats(picked.begin() + 2, picked.end()) == ordinary);
  }
}

TEST_CASE("Comparisons and logic follow their truth tables", "[elementwise]") {
  const std::vector<Tensor> numbers{row<float>({1, 2, 3, kNaN}), row<float>({2, 2, 2, kNaN})};
  CHECK(result<bool>("Equal", numbers) == Bools{false, true, false, false});
  CHECK(result<bool>("NotEqual", numbers) == Bools{true, false, true, true});
  CHECK(result<bool>("Less", numbers) == Bools{true, false, false, false});
  CHECK(result<bool>("LessEqual", numbers) == Bools{true, true, false, false});
  CHECK(result<bool>("Greater", numbers) == Bools{false, false, true, false});
  CHECK(result<bool>("GreaterEqual", numbers) == Bools{false, true, true, false});
  const std::vector<Tensor> truths{row({false, false, true, true}), row({false, true, false, true})};
  CHECK(result<bool>("LogicalAnd", truths) == Bools{false, false, false, true});
  CHECK(result<bool>("LogicalOr", truths) == Bools{false, true, true, true});
  CHECK(result<bool>("LogicalNot", {truths[0]}) == Bools{true, true, false, false});
}

TEST_CASE("Equal without incompatible_shape_error refuses only shapes that need it", "[elementwise]") {
  const Attrs lenient{{"incompatible_shape_error", false}};
  CHECK(result<bool>("Equal", {row({1, 2}), row({2})}, lenient) == Bools{false, true});
  CHECK_THROWS_WITH(run_op("Equal", {row({1, 2}), row({1, 2, 3})}, lenient), ContainsSubstring("not supported"));
}

TEST_CASE("Select takes one condition in all, per row or per element", "[elementwise]") {
  const Tensor t = Tensor::of({2, 2}, {1, 2, 3, 4});
  const Tensor e = Tensor::of({2, 2}, {5, 6, 7, 8});
  CHECK(result<int32_t>("Select", {Tensor::of({}, {false}), t, e}) == Ints{5, 6, 7, 8});
  CHECK(result<int32_t>("Select", {row({true, false}), t, e}) == Ints{1, 2, 7, 8});
  CHECK(result<int32_t>("Select", {Tensor::of({2, 2}, {true, false, false, true}), t, e}) == Ints{1, 6, 7, 4});
  CHECK_THROWS_WITH(run_op("Select", {row({true}), t, e}), ContainsSubstring("SelectV2"));
  CHECK_THROWS_WITH(run_op("Select", {row({true}), Tensor::of({}, {1}), Tensor::of({}, {2})}),
                    ContainsSubstring("SelectV2"));
  CHECK_THROWS_WITH(run_op("Select", {row({true, false}), t, row({1, 2})}), ContainsSubstring("SelectV2"));
}

TEST_CASE("Cast is defined for every value", "[elementwise]") {
  const Tensor floats = row<float>({1.9F, -1.9F, 0, kNaN, kInfinity, 2147483648.0F, -1e30F});
  CHECK(result<int32_t>("Cast", {floats}, {{"DstT", DType::int32}}) == Ints{1, -1, 0, kLeast, kLeast, kLeast, kLeast});
  CHECK(result<bool>("Cast", {floats}, {{"DstT", DType::boolean}}) == Bools{true, true, false, true, true, true, true});
  CHECK(result<int32_t>("Cast", {row({(int64_t{1} << 32) + 5})}, {{"DstT", DType::int32}}) == Ints{5});
  CHECK(result<int32_t>("Cast", {row({4, 5})}, {{"DstT", DType::int32}}) == Ints{4, 5});
  CHECK(result<float>("Cast", {row({true, false})}, {{"DstT", DType::float32}}) == Floats{1, 0});

  const Tensor nearly_one = row({1 - 1e-12});
  CHECK(result<float>("Cast", {nearly_one}, {{"DstT", DType::float32}}) == Floats{1});
  CHECK(result<float>("Cast", {nearly_one}, {{"DstT", DType::float32}, {"Truncate", true}}) ==
        Floats{std::nextafter(1.0F, 0.0F)});
}

TEST_CASE("ZerosLike and OnesLike ignore the values", "[elementwise]") {
  CHECK(result<float>("ZerosLike", {row({kNaN, kInfinity})}) == Floats{0, 0});
  CHECK(result<float>("OnesLike", {row({kNaN, kInfinity})}) == Floats{1, 1});
  CHECK(result<std::string>("ZerosLike", {row<std::string>({"a"})}) == Strings{""});
}

TEST_CASE("AddN may be given one tensor many times, but not two shapes", "[elementwise]") {
  Graph graph;
  const Output x = ops::placeholder(graph.root(), DType::float32);
  const Output y = ops::neg(graph.root(), x);
  const Output total = ops::add_n(graph.root(), Outputs{y, y, y});
  CHECK(Session(graph).run({total}, {{x, 2.0}})[0].scalar<float>() == -6);
  CHECK(result<int32_t>("AddN", {row({1, 2})}) == Ints{1, 2});
  CHECK_THROWS_AS(run_op("AddN", {row({1, 2}), row({1})}), Error);
}

TEST_CASE("MatMul agrees with its definition for every transpose", "[matmul]") {
  for (const Dims& sizes : {Dims{13, 21, 9}, Dims{1, 5, 7}, Dims{6, 5, 1}, Dims{2, 0, 3}, Dims{0, 2, 3}}) {
    for (const auto make : {counting<float>, counting<double>, counting<int32_t>, counting<int64_t>}) {
      for (int transposes = 0; transposes < 4; ++transposes) {
        const int64_t rows = sizes[0];
        const int64_t depth = sizes[1];
        const int64_t columns = sizes[2];
        const bool transpose_a = transposes % 2 == 1;
        const bool transpose_b = transposes >= 2;
        const Tensor a = make(transpose_a ? Shape{depth, rows} : Shape{rows, depth});
        const Tensor b = make(transpose_b ? Shape{columns, depth} : Shape{depth, columns});
        const Tensor product = run_op("MatMul", {a, b}, {{"transpose_a", transpose_a}, {"transpose_b", transpose_b}});
        INFO(cat(a.dtype(), sizes, " with transposes ", transposes));
        REQUIRE(product.shape() == Shape{rows, columns});
        int64_t wrong = 0;
        for (int64_t cell = 0; cell < product.size(); ++cell) {
          const int64_t i = cell / columns;
          const int64_t j = cell % columns;
          int64_t expected = 0;
          for (int64_t k = 0; k < depth; ++k) {
            expected += (transpose_a ? k * rows + i : i * depth + k) * (transpose_b ? j * depth + k : k * columns + j);
          }
          wrong += product.number_at(cell) != static_cast<double>(expected);
        }
        REQUIRE(wrong == 0);
      }
    }
  }
}

TEST_CASE("MatMul names the sizes that disagree", "[matmul]") {
  const Tensor matrix = counting<float>({2, 3});
  CHECK_THROWS_WITH(run_op("MatMul", {matrix, matrix}), ContainsSubstring("3 columns") && ContainsSubstring("2 rows"));
  CHECK_THROWS_AS(run_op("MatMul", {matrix, counting<float>({3})}), Error);
}

TEST_CASE("The matmul kernel works on parts of larger matrices", "[matmul]") {
  const Floats a{1, 2, kNaN, 3, 4, kNaN};
  const Floats b{5, 6, kNaN, kNaN, 7, 8, kNaN, kNaN};
  Floats out{100, 100, -1, 100, 100, -1};
  const auto rows_apart = [](int64_t stride) { return kernels::MatrixView{{{2, stride}}, {{2, 1}}}; };
  const kernels::Matrices matrices{a.data(), b.data(), out.data()};
  kernels::matmul(DType::float32, {rows_apart(3), rows_apart(4), rows_apart(3), /*accumulate=*/true}, {&matrices, 1});
  CHECK(out == Floats{119, 122, -1, 143, 150, -1});
  kernels::matmul(DType::float32, {rows_apart(3), rows_apart(4).transposed(), rows_apart(3)}, {&matrices, 1});
  CHECK(out == Floats{17, 23, -1, 39, 53, -1});
}

}  // namespace
}  // namespace gradscope::elementwise_test
