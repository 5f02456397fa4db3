#include "core/graph/scope.h"

#include "core/ops/source/source.h"
#include "tests/core/refusal.h"
#include "tests/core/sample_ops.h"

namespace gradscope::scope_test {

using Texts = std::vector<std::string>;

struct EmptyGraph {
  Graph graph{{.ops = &sample_ops()}};
  Scope root = graph.root();

  static const Node& add(const Scope& scope) { return *ops::no_op(scope); }
  static std::string name_in(const Scope& scope) { return add(scope).name; }
  static Texts groups_in(const Scope& scope) { return add(scope).attr<Texts>("_class"); }
};

TEST_CASE_METHOD(EmptyGraph, "A taken name gets the next free suffix", "[scope]") {
  CHECK(name_in(root) == "NoOp");
  CHECK(name_in(root.with_op_name("NoOp_2")) == "NoOp_2");
  CHECK(name_in(root) == "NoOp_1");
  CHECK(name_in(root) == "NoOp_3");
  CHECK(name_in(root.with_op_name("NoOp_1")) == "NoOp_1_1");
  CHECK(name_in(root.with_op_name("noop")) == "noop");
}

TEST_CASE_METHOD(EmptyGraph, "Sub-scopes draw from the same names as ops", "[scope]") {
  CHECK(name_in(root.sub_scope("a")) == "a/NoOp");
  CHECK(name_in(root.sub_scope("a").sub_scope("b")) == "a_1/b/NoOp");
  CHECK(name_in(root.with_op_name("a")) == "a_2");
  CHECK(root.unique_name("a") == "a_3");
  CHECK(root.sub_scope("a").path() == "a_4");
}

TEST_CASE_METHOD(EmptyGraph, "An empty sub-scope stays in place, and any drops a pending op name", "[scope]") {
  const Scope named = root.sub_scope("a").with_op_name("x");
  CHECK(name_in(named.sub_scope("")) == "a/NoOp");
  CHECK(name_in(named.sub_scope("")) == "a/NoOp_1");
  CHECK(name_in(named.sub_scope("b")) == "a/b/NoOp");
  CHECK(name_in(named) == "a/x");
  CHECK(name_in(named) == "a/x_1");
}

TEST_CASE_METHOD(EmptyGraph, "A scope never hands out a name that the graph has", "[scope]") {
  const Scope layer = root.sub_scope("a");
  graph.add_node("a/NoOp", "NoOp", {});
  add(root.with_op_name("a/NoOp_1"));
  CHECK(name_in(layer) == "a/NoOp_2");
  CHECK(name_in(graph.root().with_op_name("a/NoOp")) == "a/NoOp_3");
}

TEST_CASE_METHOD(EmptyGraph, "An illegal name is refused by the call that gives it", "[scope]") {
  for (const char* name : {"_a", "-a", "/a", "a/", "a//b", "a b", "a:0", "^a", "é"}) {
    CAPTURE(name);
    CHECK_REFUSAL(root.with_op_name(name), invalid_argument, name);
    CHECK_REFUSAL(root.sub_scope(name), invalid_argument, name);
    CHECK_REFUSAL(root.unique_name(name), invalid_argument, name);
    CHECK_REFUSAL(root.composite_op_scopes(name), invalid_argument, name);
  }
  for (const char* name : {".a", "0", "a-b.c_d", "a/_b"}) CHECK(name_in(root.with_op_name(name)) == name);
}

TEST_CASE_METHOD(EmptyGraph, "A refused op leaves no node and uses up no name", "[scope]") {
  const Output x = ops::placeholder(root, DType::float32, {2});
  CHECK_REFUSAL(root.add_op("Pair", {x, Dims{1, 2, 3}}), invalid_argument, "Node 'Pair' (Pair)");
  CHECK(graph.nodes().size() == 1);
  const Node& pair = root.add_op("Pair", {x, 1});
  CHECK(pair.name == "Pair");
  CHECK(pair.input_names() == Texts{"Placeholder", "Const"});
}

TEST_CASE_METHOD(EmptyGraph, "A composite's last op takes the child's path", "[scope]") {
  const auto [child, last] = root.sub_scope("a").composite_op_scopes("b");
  CHECK(name_in(child) == "a/b/NoOp");
  CHECK(name_in(last) == "a/b");
  CHECK(name_in(last.sub_scope("c")) == "a/b/c/NoOp");
  CHECK(name_in(last.sub_scope("")) == "a/b/NoOp_1");
}

TEST_CASE_METHOD(EmptyGraph, "A composite is named by the pending op name, and needs some name", "[scope]") {
  CHECK(name_in(root.with_op_name("fc").composite_op_scopes("linear").last) == "fc");
  CHECK(name_in(root.with_op_name("fc").composite_op_scopes("").last) == "fc_1");
  CHECK_REFUSAL(root.composite_op_scopes(""), invalid_argument, "Cannot create composite op scopes with empty name");
}

TEST_CASE_METHOD(EmptyGraph, "A composite's last names exactly one op", "[scope]") {
  const Scope last = root.composite_op_scopes("a").last;
  const CompositeScopes nested = last.composite_op_scopes("b");
  CHECK(nested.child.path() == "a");
  CHECK_REFUSAL(last.with_op_name("X"), invalid_argument, "Cannot set op name X on this scope");

  CHECK_THROWS_AS(last.add_op("Pair", {true, true}), Error);
  const Node& pair = nested.last.add_op("Pair", {1, 2});
  CHECK(pair.name == "a");
  CHECK(pair.input_names() == Texts{"a/Const", "a/Const_1"});

  for (const Scope& again : {last, nested.last, last.with_device("/cpu:0")}) {
    CHECK_REFUSAL(add(again), invalid_argument, "Cannot get a unique name in this scope");
  }
}

TEST_CASE_METHOD(EmptyGraph, "Literals take the dtype of their place and leave the op its name", "[scope]") {
  const Output x = ops::placeholder(root, DType::int64);
  const Node& pair = root.sub_scope("s").with_op_name("y").add_op("Pair", {2, x});
  CHECK(pair.name == "s/y");
  CHECK(pair.inputs[0].name() == "s/Const:0");
  CHECK(pair.inputs[0].dtype() == DType::int64);

  const Node& pick = root.add_op("Pick", {1, 0}, {{"count", int64_t{2}}});
  CHECK(pick.inputs[0].dtype() == DType::float32);
  CHECK(pick.inputs[1].dtype() == DType::int32);
  CHECK_REFUSAL(root.add_op("Pair", {x, 0.5}), invalid_argument, "cannot hold");
}

TEST_CASE_METHOD(EmptyGraph, "Control dependencies accumulate without repeats", "[scope]") {
  const Node& a = add(root.with_op_name("a"));
  const Node& b = add(root.with_op_name("b"));
  const Scope after_a = root.with_control_dependencies({&a});
  const Scope after_both = after_a.with_control_dependencies({&b, &a, &b}).sub_scope("s");
  CHECK(add(after_both).input_names() == Texts{"^a", "^b"});
  CHECK(after_a.control_dependencies() == Nodes{&a});
  CHECK(add(after_both.with_no_control_dependencies()).control_inputs.empty());
}

TEST_CASE_METHOD(EmptyGraph, "Placement is inherited and recorded", "[scope]") {
  const Scope placed =
      root.with_device("/cpu:0").with_assigned_device("/gpu:1").with_xla_cluster("c").with_kernel_label("k");
  const Node& node = add(placed.sub_scope("s").composite_op_scopes("op").last);
  CHECK(node.device == "/cpu:0");
  CHECK(node.assigned_device == "/gpu:1");
  CHECK(node.attr<std::string>("_XlaCluster") == "c");
  CHECK(node.attr<std::string>("_kernel") == "k");
  CHECK(add(placed.with_device("")).device.empty());
  CHECK(add(root).attrs == Attrs());
}

TEST_CASE_METHOD(EmptyGraph, "Colocation joins a node's groups, in order", "[scope]") {
  const Node& z = add(root.with_op_name("z"));
  const Node& a = add(root.with_op_name("a"));
  const Node& beside_z = add(root.colocate_with(z));
  CHECK(groups_in(root.colocate_with(beside_z)) == Texts{"loc:@z"});

  const Scope both = root.colocate_with(z).colocate_with(a).colocate_with(beside_z);
  CHECK(groups_in(both) == Texts{"loc:@a", "loc:@z"});
  CHECK(add(both.clear_colocation()).find_attr("_class") == nullptr);
}

TEST_CASE_METHOD(EmptyGraph, "Nodes of another graph are refused", "[scope]") {
  Graph other;
  const Output foreign = ops::placeholder(other.root(), DType::float32);
  CHECK_REFUSAL(ops::identity(root, foreign), invalid_argument, "another graph");
  CHECK_REFUSAL(root.with_control_dependencies({foreign.node}), invalid_argument, "another graph");
  CHECK_REFUSAL(root.colocate_with(*foreign.node), invalid_argument, "another graph");
}

}  // namespace gradscope::scope_test
