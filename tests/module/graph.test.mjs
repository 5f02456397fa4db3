import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, evaluate, names, withX } from "./support.mjs";

test("a node and its outputs say what was built", () => {
  const { s, x } = withX([null, 3]);
  const y = s.withDevice("/cpu:0").withAssignedDevice("/cpu:1").matMul(x, x, { transposeA: true });
  assert.deepEqual([y.name, y.index, y.dtype, y.shape, x.shape], ["MatMul:0", 0, "float32", [3, 3], [null, 3]]);
  const { name, op, inputs, device, assignedDevice, origin, derivativeOf, bodies, attrs } = y.node;
  assert.deepEqual(
    [name, op, inputs, device, assignedDevice, origin, derivativeOf, bodies],
    ["MatMul", "MatMul", ["x", "x"], "/cpu:0", "/cpu:1", null, null, []],
  );
  assert.deepEqual([attrs.T, attrs.transpose_a, attrs.transpose_b], ["float32", true, false]);
});

test("each node and output is one object, however it is reached", () => {
  const { graph, x } = withX();
  for (const key of ["x", "x:0", x, x.node]) assert.equal(graph.node(key), x.node);
  assert.equal(graph.nodes[0].outputs[0], x);
  assert.equal(graph.root.graph, graph);
  assertRefused(() => graph.node("nowhere"), /nowhere/, "NOT_FOUND");
});

test("nodes is a snapshot that cannot be changed", () => {
  const { graph, s, x } = withX();
  const before = graph.nodes;
  s.square(x);
  assert.deepEqual([names(before), names(graph.nodes)], [["x"], ["x", "Square"]]);
  assert.throws(() => graph.nodes.pop(), TypeError);
});

test("nodes and outputs print briefly, even once disposed", () => {
  const { graph, s, x } = withX([null, 2]);
  const y = s.square(x);
  assert.equal(inspect([y, y.node]), "[ Output(Square:0 float32 [?,2]), Node(Square = Square(x)) ]");
  assert.equal(JSON.stringify(x), '{"name":"x:0","dtype":"float32","shape":[null,2]}');
  graph.dispose();
  assert.equal(inspect(y), "Output(disposed)");
});

test("addNode takes exactly its name, and inputs by name or as objects", () => {
  const { graph, x } = withX();
  graph.addNode({ name: "two", op: "Const", attrs: { dtype: "float32", value: 2 } });
  graph.addNode({ name: "first", op: "NoOp" });
  const y = graph.addNode({ name: "a/y", op: "Mul", inputs: [x, "two:0", "^first"] });
  assert.deepEqual(y.inputs, ["x", "two", "^first"]);
  assert.deepEqual(evaluate(graph, y, { x: 4 }).data, [8]);
  assertRefused(() => graph.addNode({ name: "two", op: "NoOp" }), /two/, "ALREADY_EXISTS");
  assertRefused(() => graph.addNode({ name: "z", op: "Square", inputs: ["gone"] }), /gone/, "NOT_FOUND");
  assertRefused(() => graph.addNode({ name: "z", op: "Square", input: ["x"] }), /no option "input"/);
  assert.throws(() => graph.addNode({ name: "p", op: "Placeholder", attrs: { dtype: "float99" } }), { node: "p" });
  assert.equal(graph.nodes.length, 4);
});

test("attributes of every kind come back as they were given", () => {
  const attrs = {
    _big: 2n ** 60n,
    _class: ["loc:@é"],
    _flag: true,
    _integer: -3,
    _integers: [1, 2],
    _real: 0.2,
    _reals: [0.1, 2],
    _shape: [null, 2],
    _shapes: [[1], [null], null],
    _tensor: { dtype: "int32", shape: [2], data: Int32Array.of(1, 2) },
    _text: "\uFEFFa\0b",
  };
  assert.deepEqual(new Graph().addNode({ name: "n", op: "NoOp", attrs }).attrs, attrs);
});

test("without shape inference a mistake shows when the graph runs", () => {
  const { graph, s, x } = withX([2], { inferShapes: false });
  const y = s.add(x, [1, 2, 3]);
  assert.equal(y.shape, null);
  assertRefused(() => evaluate(graph, y, { x: [1, 2] }), /\[2\].*\[3\]/);
});

test("onNode sees each node during the call that adds it, and none from a refused call", () => {
  const seen = [];
  const { graph, s, x } = withX([2], { onNode: (node) => seen.push(node) });
  const y = s.mul(x, 2);
  assert.deepEqual(names(seen), ["x", "Const", "Mul"]);
  assertRefused(() => s.mul(x, [1, 2, 3]), /\[3\]/);
  graph.addGradients(y, x);
  assert.deepEqual(names(seen), names(graph.nodes));
});

test("a part of another graph is refused everywhere", () => {
  const { graph, s, x } = withX();
  const foreign = withX().x;
  const session = new Session(graph);
  for (const misuse of [
    () => s.add(x, foreign),
    () => s.addN([x, foreign]),
    () => s.colocateWith(foreign),
    () => s.withControlDependencies([foreign.node]),
    () => graph.node(foreign),
    () => graph.addNode({ name: "n", op: "Square", inputs: [foreign] }),
    () => graph.addGradients(x, foreign),
    () => graph.addGradients(x, x, { seeds: [foreign] }),
    () => session.run([foreign]),
    () => session.run([x], [[foreign, 1]]),
    () => session.trace({}, { targets: [foreign] }),
  ]) {
    assertRefused(misuse, /another graph/);
  }
});

test("a disposed graph or session says so, and a session outlives its graph", () => {
  const { graph, s, x } = withX();
  const y = s.square(x);
  const session = new Session(graph);
  graph[Symbol.dispose]();
  graph.dispose();
  for (const use of [() => s.square(x), () => s.subScope("a"), () => graph.nodes, () => new Session(graph)]) {
    assertRefused(use, /graph has been disposed/, "FAILED_PRECONDITION");
  }
  assert.equal(session.run([y], { x: 3 })[0].data[0], 9);
  session[Symbol.dispose]();
  session.dispose();
  assertRefused(() => session.run([y], { x: 3 }), /session has been disposed/, "FAILED_PRECONDITION");
});

test("a chain of 200,000 nodes builds, differentiates, runs and is freed", () => {
  const { graph, s, x } = withX();
  let y = x;
  for (let i = 0; i < 200_000; i++) y = s.neg(y);
  const [dx] = graph.addGradients(y, x);
  assert.deepEqual(evaluate(graph, dx, { x: 3 }).data, [1]);
  assert.equal(graph.nodes[200_000].name, "Neg_199999");
  graph.dispose();
});
