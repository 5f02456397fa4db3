#include "core/graph/graph.h"

#include "core/ops/source/source.h"
#include "tests/core/refusal.h"
#include "tests/core/sample_ops.h"

namespace gradscope::graph_test {

using Texts = std::vector<std::string>;

struct ThreeInputs {
  Graph graph{{.ops = &sample_ops()}};
  Output column = ops::placeholder(graph.root().with_op_name("column"), DType::float32, {kUnknown, 1});
  Output row = ops::placeholder(graph.root().with_op_name("row"), DType::float32, {3});
  Output axis = ops::placeholder(graph.root().with_op_name("axis"), DType::int64, {});

  const Node& add(const char* op, const Texts& inputs, const Attrs& attrs = {}) {
    return graph.add_node("n", op, inputs, attrs);
  }
};

TEST_CASE_METHOD(ThreeInputs, "A node gets its dtypes, shapes and defaults from its op", "[graph]") {
  const Node& node = add("Pair", {"column:0", "row", "^axis"});
  CHECK(node.input_names() == Texts{"column", "row", "^axis"});
  CHECK(node.output().shape() == Shape{kUnknown, 3});
  CHECK(node.attrs == Attrs{{"T", DType::float32}});
  CHECK(node.attr<float>("gain") == 1);
  CHECK(graph.nodes() == Nodes{column.node, row.node, axis.node, &node});
  CHECK(graph.find(node.id) == &node);
}

TEST_CASE_METHOD(ThreeInputs, "Lists of inputs and outputs are counted", "[graph]") {
  add("Pick", {"row", "axis"}, {{"count", int64_t{3}}});
  const Node& join = graph.add_node("join", "Join", {"n:2", "n"});
  CHECK(join.attr<int64_t>("N") == 2);
  CHECK(join.inputs[0] == graph.output("n:2"));
  CHECK_REFUSAL(graph.output("n:3"), invalid_argument, "3 outputs");
}

TEST_CASE_METHOD(ThreeInputs, "Attributes convert where nothing is lost", "[graph]") {
  CHECK(add("Pair", {"row", "row"}, {{"gain", int64_t{2}}, {"T", std::string("float32")}}).attr<float>("gain") == 2);
  CHECK(Attr(Dims{}).as(AttrKind::strings) == Attr(Texts{}));
  CHECK(Attr(Dims{2, kUnknown}).as(AttrKind::shape) == Attr(Shape{2, kUnknown}));
  CHECK_FALSE(Attr(0.5).as(AttrKind::integer));
}

TEST_CASE_METHOD(ThreeInputs, "A bad node is refused with the cause, and adds nothing", "[graph]") {
  CHECK_REFUSAL(add("Pairr", {"row", "row"}), not_found, "Pairr");
  CHECK_REFUSAL(add("Pair", {"row", "colunm"}), not_found, "'column'");
  CHECK_REFUSAL(add("Pair", {"row"}), invalid_argument, "(x, y)");
  CHECK_REFUSAL(add("Pair", {"row", "axis"}), invalid_argument, "y must be float32");
  CHECK_REFUSAL(add("Pair", {"row", "row"}, {{"gian", 2.0}}), invalid_argument, "'gian'");
  CHECK_REFUSAL(add("Pair", {"row", "row"}, {{"gain", true}}), invalid_argument, "'gain'");
  CHECK_REFUSAL(add("Pair", {"row", "row"}, {{"mode", std::string("slow")}}), unimplemented, "fast, exact");
  CHECK_REFUSAL(add("Join", {"row", "column"}), invalid_argument, "Node 'n' (Join)");
  CHECK_REFUSAL(add("Join", {"row"}, {{"N", int64_t{2}}}), invalid_argument, "'N'");
  CHECK_REFUSAL(add("Pick", {"row", "axis"}), invalid_argument, "'count'");
  CHECK_REFUSAL(add("Pick", {"row", "axis"}, {{"count", int64_t{1} << 40}}), resource_exhausted, "limit");
  CHECK_REFUSAL(graph.add_node("row", "NoOp", {}), already_exists, "'row'");
  CHECK_REFUSAL(graph.add_node("a b", "NoOp", {}), invalid_argument, "legal name");
  CHECK(graph.nodes().size() == 3);
  CHECK(graph.root().unique_name("n") == "n");
}

TEST_CASE_METHOD(ThreeInputs, "A transaction takes back nodes, names and pins, but not ids", "[graph]") {
  const Output two = graph.root().constant(2);
  uint32_t dropped_id = 0;
  {
    const Graph::Transaction outer(graph);
    Graph::Transaction inner(graph);
    dropped_id = ops::no_op(graph.root().sub_scope("s"))->id;
    REQUIRE(constant_value(two) != nullptr);
    CHECK(two.node->value_is_relied_on);
    inner.commit();
  }
  CHECK_FALSE(two.node->value_is_relied_on);
  CHECK(graph.find("s/NoOp") == nullptr);
  CHECK(ops::no_op(graph.root().sub_scope("s"))->name == "s/NoOp");
  CHECK(graph.find(dropped_id) == nullptr);
}

TEST_CASE("Without inference shapes are unknown, and dtypes are still checked", "[graph]") {
  Graph graph({.infer_shapes = false, .ops = &sample_ops()});
  const Output x = ops::placeholder(graph.root(), DType::float32, {2});
  CHECK(graph.root().add_op("Pair", {x, Dims{1, 2, 3}}).output().shape() == Shape::unknown());
  CHECK_REFUSAL(graph.root().add_op("Pair", {x, Tensor::zeros(DType::int32, {})}), invalid_argument, "int32");
}

TEST_CASE("Ops that a program registers belong to its registry alone", "[graph]") {
  CHECK(sample_ops().find("Pair") != nullptr);
  CHECK_REFUSAL(Graph().root().add_op("Pair", {1, 2}), not_found, "Pair");
}

}  // namespace gradscope::graph_test
