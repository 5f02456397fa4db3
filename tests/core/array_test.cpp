#include "core/ops/array/array.h"

#include <catch2/catch_test_macros.hpp>
#include <limits>
#include <numeric>
#include <random>

#include "core/kernels/copy.h"
#include "core/ops/elementwise/elementwise.h"
#include "core/ops/source/source.h"
#include "tests/core/op_checks.h"

namespace gradscope::op_checks {
namespace {

constexpr int64_t kHuge = std::numeric_limits<int64_t>::max();

Tensor one_to_six(const Shape& shape = {2, 3}) { return doubles(shape, {1, 2, 3, 4, 5, 6}); }
Tensor longs(const Shape& shape, const Dims& elements) { return Tensor::of<int64_t>(shape, elements); }
Tensor words(const Shape& shape, const std::vector<std::string>& texts) {
  return Tensor::of<std::string>(shape, texts);
}

TEST_CASE("a strided copy picks the elements that its layout names", "[array]") {
  std::mt19937 random(1);
  const auto below = [&](int64_t bound) { return static_cast<int64_t>(random() % static_cast<uint64_t>(bound)); };
  for (int trial = 0; trial < 300; ++trial) {
    Dims dims(static_cast<size_t>(below(6)));
    for (int64_t& length : dims) length = dims.size() == 2 ? 1 + below(70) : 1 + below(4);
    Tensor from(DType::int32, dims);
    std::iota(from.mutable_data<int32_t>(), from.mutable_data<int32_t>() + from.size(), 0);

    // Each axis is kept, reversed, repeated or cut short; then two may swap places.
    kernels::Layout source = kernels::row_major(dims);
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const int64_t change = below(6);
      if (change == 0) source.offset += (dims[axis] - 1) * source.strides[axis];
      if (change <= 1) source.strides[axis] *= change - 1;
      if (change == 2) dims[axis] = below(dims[axis] + 1);
    }
    if (dims.size() > 1 && below(2) == 0) {
      std::swap(dims.front(), dims.back());
      std::swap(source.strides.front(), source.strides.back());
    }

    Tensor to(DType::int32, dims);
    kernels::copy_from(from, source, to);
    Dims expected(static_cast<size_t>(to.size()), source.offset);
    for (size_t i = 0; i < expected.size(); ++i) {
      auto rest = static_cast<int64_t>(i);
      for (size_t axis = dims.size(); axis-- > 0; rest /= dims[axis]) {
        expected[i] += rest % dims[axis] * source.strides[axis];
      }
    }
    REQUIRE(to.integers() == expected);
  }
}

TEST_CASE("shapes are measured", "[array]") {
  check_results({"Shape", {one_to_six()}}, {integers({2, 3})});
  check_results({"Shape", {assorted({})}, {{"out_type", DType::int64}}}, {longs({0}, {})});
  check_results({"Size", {one_to_six()}}, {integer(6)});
  check_results({"Rank", {one_to_six()}}, {integer(2)});
  check_results({"BroadcastGradientArgs", {integers({2, 1, 4}), integers({3, 1})}}, {integers({1}), integers({0, 2})});
  check_results({"BroadcastGradientArgs", {integers({1, 4}), integers({1, 4})}}, {integers({}), integers({})});
  check_refused({"BroadcastGradientArgs", {integers({2}), integers({3})}}, "[3]");
  check_refused({"Shape", {assorted({0, int64_t{1} << 40})}}, "too large for int32");
}

TEST_CASE("reshaping keeps the elements", "[array]") {
  check_results({"Reshape", {one_to_six(), integers({3, -1})}}, {one_to_six({3, 2})});
  check_results({"Reshape", {assorted({0, 3}), integers({0, -1})}}, {assorted({0, 3})});
  check_results({"Reshape", {assorted({0, 3}), integers({-1, 5})}}, {assorted({0, 5})});
  check_results({"ExpandDims", {one_to_six(), integer(-1)}}, {one_to_six({2, 3, 1})});
  check_results({"Squeeze", {one_to_six({1, 6, 1})}}, {one_to_six({6})});
  check_results({"Squeeze", {one_to_six({1, 6, 1})}, {{"squeeze_dims", Dims{-1}}}}, {one_to_six({1, 6})});

  check_refused({"Reshape", {one_to_six(), integers({4, -1})}}, "6 elements");
  check_refused({"Reshape", {one_to_six(), integers({0, -1})}}, "6 elements");
  check_refused({"Reshape", {one_to_six(), integers({-1, -1})}}, "only one size may be -1");
  check_refused({"Reshape", {one_to_six(), longs({2}, {kHuge, kHuge})}}, "Reshape");
  check_refused({"ExpandDims", {one_to_six(), integer(3)}}, "must be in [-3, 3)");
  check_refused({"ExpandDims", {one_to_six(), integers({})}}, "must be one axis");
  check_refused({"Squeeze", {one_to_six()}, {{"squeeze_dims", Dims{1}}}}, "its size is 3");
}

TEST_CASE("tensors are made from a few numbers", "[array]") {
  check_results({"Fill", {integers({2}), words({}, {"ab"})}}, {words({2}, {"ab", "ab"})});
  check_results({"BroadcastTo", {doubles({2, 1}, {1, 2}), integers({1, 2, 2})}}, {doubles({1, 2, 2}, {1, 1, 2, 2})});
  check_results({"Range", {integer(5), integer(-2), integer(-3)}}, {integers({5, 2, -1})});
  check_results({"Range", {integer(1), integer(1), integer(1)}}, {integers({})});
  check_results({"Range", {doubles({}, {0}), doubles({}, {0.6}), doubles({}, {0.25})}}, {doubles({3}, {0, 0.25, 0.5})});
  check_results({"Range", {longs({}, {-kHuge - 1}), longs({}, {kHuge}), longs({}, {kHuge})}},
                {longs({3}, {-kHuge - 1, -1, kHuge - 1})});

  check_refused({"Fill", {integers({-1}), assorted({})}}, "-1");
  check_refused({"Fill", {integers({2}), assorted({2})}}, "value");
  check_refused({"BroadcastTo", {one_to_six(), integers({2, 1})}}, "cannot broadcast");
  check_refused({"BroadcastTo", {one_to_six(), integers({3})}}, "fewer axes");
  check_refused({"Range", {integer(0), integer(1), integer(0)}}, "delta must not be 0");
  check_refused({"Range", {integer(0), integer(1), integer(-1)}}, "change the sign");
  check_refused({"Range", {doubles({}, {0}), doubles({}, {1e300}), doubles({}, {1})}}, "too many elements");
}

TEST_CASE("boxes are cut out, padded and transposed", "[array]") {
  check_results({"Slice", {one_to_six(), integers({0, 1}), integers({-1, 2})}}, {doubles({2, 2}, {2, 3, 5, 6})});
  check_results({"Slice", {one_to_six(), integers({2, 3}), integers({0, -1})}}, {assorted({0, 0})});
  check_results({"Pad", {doubles({1, 2}, {1, 2}), integers({2, 2}, {1, 0, 0, 1})}},
                {doubles({2, 3}, {0, 0, 0, 1, 2, 0})});
  check_results({"Transpose", {one_to_six(), integers({-1, 0})}}, {doubles({3, 2}, {1, 4, 2, 5, 3, 6})});
  check_results({"InvertPermutation", {integers({2, 0, 1})}}, {integers({1, 2, 0})});

  check_refused({"Slice", {one_to_six(), integers({0}), integers({1})}}, "entries");
  check_refused({"Slice", {one_to_six(), integers({0, -1}), integers({1, 1})}}, "must not be negative");
  check_refused({"Slice", {one_to_six(), integers({3, 0}), integers({-1, 1})}}, "is not in [0, 2]");
  check_refused({"Slice", {one_to_six(), longs({2}, {0, 1}), longs({2}, {1, kHuge})}}, "Slice");
  check_refused({"Pad", {assorted({2}), integers({1, 2}, {0, -1})}}, "use Slice");
  check_refused({"Pad", {assorted({2}), integers({1, 1}, {0})}}, "pair");
  check_refused({"Pad", {assorted({2}), longs({1, 2}, {kHuge, kHuge})}}, "Pad");
  check_refused({"Transpose", {one_to_six(), integers({0, 0})}}, "appears twice");
  check_refused({"InvertPermutation", {integers({0, 2})}}, "is not in [0, 2)");
}

TEST_CASE("tensors are joined and taken apart", "[array]") {
  const Tensor left = doubles({2, 1}, {1, 4});
  const Tensor right = doubles({2, 2}, {2, 3, 5, 6});
  const std::vector columns{doubles({2}, {1, 4}), doubles({2}, {2, 5}), doubles({2}, {3, 6})};
  check_results({"ConcatV2", {left, assorted({2, 0}), right, integer(-1)}}, {one_to_six()});
  check_results({"SplitV", {one_to_six(), integers({1, -1}), integer(1)}, {{"num_split", 2}}}, {left, right});
  check_results({"Pack", columns, {{"axis", -1}}}, {one_to_six()});
  check_results({"Unpack", {one_to_six()}, {{"num", 3}, {"axis", 1}}}, columns);
  check_results({"Pack", {words({1}, {"a"}), words({1}, {"b"})}}, {words({2, 1}, {"a", "b"})});
  check_results({"Pack", {Tensor::of<bool>({}, {true}), Tensor::of<bool>({}, {false})}},
                {Tensor::of<bool>({2}, {true, false})});

  check_refused({"ConcatV2", {left, right, integer(0)}}, "only their sizes along the axis may differ");
  check_refused({"ConcatV2", {assorted({}), assorted({}), integer(0)}}, "use Pack");
  check_refused({"ConcatV2", {left, right, integer(2)}}, "axis 2");
  check_refused({"SplitV", {one_to_six(), integers({1, 1}), integer(1)}, {{"num_split", 2}}}, "must add up to 3");
  check_refused({"SplitV", {one_to_six(), integers({4, -1}), integer(1)}, {{"num_split", 2}}}, "must add up to 3");
  check_refused({"SplitV", {one_to_six(), integers({3}), integer(1)}, {{"num_split", 2}}}, "num_split is 2");
  check_refused({"Pack", {left, right}}, "the same shape");
  check_refused({"Unpack", {one_to_six()}, {{"num", 3}}}, "must be 2");
}

TEST_CASE("array ops differentiate twice", "[array]") {
  const Tensor x = assorted({2, 3});
  check_gradients({"Reshape", {x, integers({3, -1})}});
  check_gradients({"ExpandDims", {x, integer(-2)}});
  check_gradients({"Squeeze", {assorted({1, 2, 1})}});
  check_gradients({"Fill", {integers({2, 2}), assorted({})}});
  check_gradients({"BroadcastTo", {assorted({2, 1}), integers({2, 2, 3})}});
  check_gradients({"Slice", {x, integers({1, 1}), integers({-1, 1})}});
  check_gradients({"Pad", {x, longs({2, 2}, {1, 0, 2, 1})}});
  check_gradients({"Transpose", {assorted({2, 1, 3}), integers({-1, 0, 1})}});
  check_gradients({"ConcatV2", {x, assorted({2, 1}), longs({}, {-1})}});
  check_gradients({"SplitV", {x, integers({-1, 1}), integer(1)}, {{"num_split", 2}}});
  check_gradients({"Pack", {x, x}, {{"axis", 1}}});
  check_gradients({"Unpack", {x}, {{"num", 3}, {"axis", -1}}});
}

TEST_CASE("gradients undo broadcasting", "[array]") {
  check_gradients({"Mul", {assorted({2, 1, 2}), assorted({3, 1})}});
  check_gradients({"Mul", {assorted({1, 2}), assorted({3, 2})}});
  check_gradients({"Mul", {assorted({}), assorted({2})}});
  check_gradients({"Mul", {assorted({0, 2}), assorted({1})}});
}

TEST_CASE("gradients sum only where shapes may broadcast", "[array]") {
  Graph graph;
  const Scope s = graph.root();
  const auto input = [&](const Shape& shape) { return ops::placeholder(s, DType::float32, shape); };
  const Output batch = input({kUnknown, 10});
  const Output other_batch = input({kUnknown, 10});
  const Output bias = input({10});
  const Output anything = input(Shape::unknown());

  CHECK(gradient_ops(graph, ops::mul(s, batch, bias), {batch}) == "Mul");
  CHECK(gradient_ops(graph, ops::mul(s, batch, bias), {bias}) == "Mul Sum");
  CHECK(gradient_ops(graph, ops::mul(s, anything, 2), {anything}) == "Mul");
  CHECK(gradient_ops(graph, ops::add_v2(s, anything, anything), {anything}) == "AddN");
  CHECK(gradient_ops(graph, ops::add_v2(s, batch, other_batch), {batch, other_batch}) ==
        "Shape Shape BroadcastGradientArgs Sum Reshape Sum Reshape");
  CHECK(gradient_ops(graph, ops::reshape(s, batch, Dims{-1}), {batch}) == "Reshape");
  CHECK(gradient_ops(graph, ops::concat_v2(s, Outputs{batch, other_batch}, 1), {batch, other_batch}) == "SplitV");
}

}  // namespace
}  // namespace gradscope::op_checks
