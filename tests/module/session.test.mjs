import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, initialized, numbers, plain, randomSource, withX } from "./support.mjs";

const vector = (...data) => ({ dtype: "float32", shape: [data.length], data: Float32Array.from(data) });
const elements = (tensors) => tensors.map(({ data }) => [...data]);

test("feeds are an object, pairs or a Map, and nodes added later are seen", () => {
  const { graph, s, x } = withX();
  const session = new Session(graph);
  const y = s.square(x);
  for (const feeds of [{ x: 3 }, { "x:0": 3 }, { [x]: 3 }, [[x, 3]], new Map([[x.node, 3]])]) {
    assert.deepEqual(elements(session.run([y, "Square", y.node], feeds)), [[9], [9], [9]]);
  }
  assert.deepEqual(elements(session.run([s.neg(y)], { Square: 2 })), [[-2]]);
});

test("a bad feed names its node, whether or not the run is a repeat, and the session goes on", () => {
  const graph = new Graph();
  const n = graph.root.withOpName("n").placeholder("int32", []);
  const y = graph.root.neg(n);
  const session = new Session(graph);
  const bad = [0.5, 2 ** 31, [1, 2], "1", undefined, vector(1), { dtype: "int32", shape: [], data: new Int32Array(2) }];
  for (const value of bad) {
    assert.throws(() => session.run([y], { n: value }), { code: "INVALID_ARGUMENT", node: "n" }, String(value));
    assert.deepEqual(elements(session.run([y], { n: 4 })), [[-4]]);
  }
  assert.throws(() => session.run([y]), { code: "INVALID_ARGUMENT", node: "n" });
  assertRefused(() => session.run([y], { m: 1 }), /\bm\b/, "NOT_FOUND");
  assertRefused(() => session.run([y], [n, 1]), /pair/);
  assertRefused(() => session.run([y], { n: 1 }, { target: [] }), /no option "target"/);
  assertRefused(() => new Session(graph.root), /needs a Graph/);
});

test("a large feed scatters alike whether or not it is copied in whole", () => {
  const { below } = randomSource(5);
  for (const [op, dtype, ArrayType, count, width] of [
    ["scatterNdAdd", "float32", Float32Array, 301, 1000],
    ["scatterNdUpdate", "float64", Float64Array, 150_001, 1],
    ["scatterMax", "float32", Float32Array, 7, 50_000],
  ]) {
    const graph = new Graph();
    const s = graph.root;
    const variable = s.variableV2(dtype, [5, width]);
    const [rows, updates] = [s.placeholder("int32", null), s.placeholder(dtype, null)];
    const scattered = s[op](variable, rows, updates);
    const indices = Int32Array.from({ length: count }, () => below(5));
    const data = new ArrayType(count * width + 3).map(() => below(100)).subarray(3);
    const feeds = [
      [rows, { dtype: "int32", shape: op.includes("Nd") ? [count, 1] : [count], data: indices }],
      [updates, { dtype, shape: [count, width], data }],
    ];
    // Fetching the feed too makes the core need all of it.
    const [streamed, copied] = [[scattered], [scattered, updates]].map((fetches) => {
      const session = new Session(graph);
      session.setVariables([[variable, { dtype, shape: [5, width], data: new ArrayType(5 * width) }]]);
      session.run(fetches, feeds);
      const results = session.run(fetches, feeds);
      indices[count - 1] += 5;
      assertRefused(() => session.run(fetches, feeds), /indices/);
      indices[count - 1] -= 5;
      assert.deepEqual(session.run(variable)[0], results[0]);
      return results;
    });
    assert.deepEqual(streamed[0], copied[0], op);
    assert.deepEqual(copied[1].data, data);
  }
});

test("a variable keeps a fed value when the same run is fed another", () => {
  const { graph, s, x } = withX([2]);
  const v = s.varHandleOp("float32", [2]);
  const before = s.readVariableOp(v);
  const store = s.assignVariableOp(v, x);
  const session = new Session(graph);
  assertRefused(() => session.run([before]), /VarHandleOp/, "FAILED_PRECONDITION");
  session.run([], { x: vector(0, 0) }, { targets: [store] });
  for (let i = 1; i < 5; i++) {
    assert.deepEqual(elements(session.run([before], { x: vector(i, i) }, { targets: [store] })), [[i - 1, i - 1]]);
  }
  assertRefused(() => new Session(graph).run([before]), /VarHandleOp/, "FAILED_PRECONDITION");
});

test("a write that stands in a failed run is not disturbed by the next feed", () => {
  const { graph, s, x } = withX([1]);
  const index = s.withOpName("index").placeholder("int32", []);
  const v = s.variableV2("float32", [1]);
  const before = s.identity(v);
  const picked = s.gatherNd(s.assign(v, x), s.reshape(index, [1]));
  const session = new Session(graph);
  const step = (value, at) => elements(session.run([before, picked], { x: vector(value), index: at }));
  session.run([picked], { x: vector(0), index: 0 });
  step(1, 0);
  assertRefused(() => step(2, 9), /is not in \[0, 1\)/);
  assert.deepEqual(step(3, 0), [[2], [3]]);
});

test("a constant that a later node builds on can no longer be fed", () => {
  const { graph, s, x } = withX([6]);
  const sizes = s.withOpName("sizes").constant([2, 3], "int32");
  const session = new Session(graph);
  const run = () => session.run([sizes], { sizes: [3, 2] });
  assert.deepEqual(elements(run()), [[3, 2]]);
  s.reshape(x, sizes);
  assertRefused(run, /sizes/);
});

test("many different runs, interleaved at random, each give their own answer", () => {
  const { below, pick } = randomSource(4);
  const { graph, s, x } = withX(null);
  const multiples = Array.from({ length: 24 }, (_, factor) => s.mul(x, factor));
  const session = new Session(graph);
  const fetches = [];
  for (let i = 0; i < 3000; i++) {
    const factor = below(pick([2, multiples.length]));
    const data = Array.from({ length: 1 + below(2) }, () => below(100));
    const value = pick([data, vector(...data), data[0]]);
    const [shape, fed] = typeof value === "number" ? [[], [value]] : [[data.length], data];
    fetches[0] = multiples[factor];
    const [result] = session.run(fetches, { x: value });
    assert.deepEqual(plain(result), { dtype: "float32", shape, data: fed.map((each) => each * factor) });
  }
});

test("a trace lists every value, and the node that failed in place of those that need it", () => {
  const { graph, s, x } = withX([2]);
  s.square(x);
  s.neg(s.gatherNd(x, s.withOpName("at").placeholder("int32", [1])));
  const entries = new Session(graph).trace({ x: [2, 3], at: [5] });
  const entryOf = (name) => entries.find(({ node }) => node === graph.node(name));
  assert.deepEqual(entryOf("Square").outputs, [vector(4, 9)]);
  const { error, outputs } = entryOf("GatherNd");
  assert.deepEqual([error.name, error.code, error.node], ["GradscopeError", "INVALID_ARGUMENT", "GatherNd"]);
  assert.deepEqual([outputs, entryOf("Neg")], [undefined, undefined]);
});

test("thousands of failures leave the module as it was", () => {
  const { graph, s, x } = withX();
  const y = s.square(x);
  const session = new Session(graph);
  for (let i = 0; i < 10_000; i++) assert.throws(() => session.run([y]), { node: "x" });
  assert.deepEqual(elements(session.run([y], { x: 3 })), [[9]]);
});

test("a snapshot brings back the variables and the random streams, as often as needed", () => {
  const { graph, s } = withX();
  const [v, later] = [s.variable("v", 0), s.variableV2("float32", [])];
  const step = s.assignAdd(v, s.randomUniform([], "float32"));
  const session = initialized(graph);
  session.run(step);
  const snapshot = session.snapshot();
  const twoSteps = () => numbers([...session.run(step), ...session.run(step)]);
  const first = twoSteps();
  session.setVariables([[later, 1]]);
  for (let i = 0; i < 2; i++) {
    session.rollBack(snapshot);
    assert.deepEqual(twoSteps(), first);
  }
  assert.deepEqual(Object.keys(session.getVariables()), ["v"]);
  assertRefused(() => new Session(graph).rollBack(snapshot), /another session/);
  snapshot.dispose();
  assertRefused(() => session.rollBack(snapshot), /snapshot has been disposed/, "FAILED_PRECONDITION");
});

test("scratch nodes run, and are then taken back with their names, scopes and variables", () => {
  const announced = [];
  const { graph, s, x } = withX([], { onNode: (node) => announced.push(node.name) });
  const session = new Session(graph);
  let leaked;
  const slope = graph.scratch(() => {
    leaked = s.withControlDependencies(s.neg(x));
    session.setVariables([[s.variable("v", [1, 2]), [3, 4]]]);
    return session.run(graph.addGradients(s.square(x), x), { x: 3 })[0].data[0];
  });
  assert.equal(slope, 6);
  assert.throws(() => graph.scratch(() => s.matMul(s.neg(x), x)), /MatMul/);
  assert.deepEqual([graph.nodes.length, graph.gradientCalls.length, announced], [1, 0, ["x"]]);
  assertRefused(() => leaked.neg(x), /taken back/, "FAILED_PRECONDITION");
  const v = s.variable("v", 7);
  assert.deepEqual([v.name, session.getVariables()], ["v:0", {}]);
  session.run([], {}, { targets: s.initializeVariables() });
  assert.deepEqual(numbers(session.run(v)), [[7]]);
});

test("a large flat array takes the shape of the scatter's updates that it feeds", () => {
  const { graph, s, x } = withX([600, 512]);
  const table = s.variable("table", s.zeros([1, 512]));
  const added = s.scatterNdAdd(table, s.zeros([600, 1], "int32"), x);
  const session = initialized(graph);
  session.run([], { x: new Float32Array(600 * 512).fill(1) }, { targets: [added] });
  assert.deepEqual([...new Set(session.run(table)[0].data)], [600]);
});
