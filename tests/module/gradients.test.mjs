import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, evaluate, names, randomSource, withX } from "./support.mjs";

test("the gradient of MatMul is three nodes under the scope that was named", () => {
  const { graph, s, x } = withX([2, 2]);
  const w = s.placeholder("float32", [2, 2]);
  const y = s.matMul(x, w);
  const results = graph.addGradients([y], [x, w], { scope: "gradscope" });
  const [call] = graph.gradientCalls;
  assert.deepEqual(names(call.nodes), ["gradscope/OnesLike", "gradscope/MatMul", "gradscope/MatMul_1"]);
  assert.deepEqual([call.scope, call.ys, call.xs, call.results], ["gradscope", [y], [x, w], results]);
  assert.equal(results[0].node.origin, y.node);
  assert.equal(results[1].node.derivativeOf, w);
  assert.deepEqual([results[0].node.attrs.transpose_b, results[1].node.attrs.transpose_a], [true, true]);
});

test("several ys, seeds, repeated calls and second order", () => {
  const { graph, s, x } = withX();
  const y0 = s.square(x);
  const y1 = s.square(y0);
  const at3 = ([gradient]) => evaluate(graph, gradient, { x: 3 }).data[0];
  assert.equal(at3(graph.addGradients(y1, x)), 108);
  assert.equal(at3(graph.addGradients([y0, y1.node], ["x"])), 114);
  assert.equal(at3(graph.addGradients(y0, x, { seeds: graph.addGradients(y1, y0) })), 108);
  assert.equal(at3(graph.addGradients(y0, x, { seeds: [0.5] })), 3);
  assert.equal(at3(graph.addGradients(graph.addGradients(y0, x), x)), 2);
  const scopes = graph.gradientCalls.map(({ scope }) => scope);
  assert.deepEqual(scopes.slice(0, 3), ["gradients", "gradients_1", "gradients_2"]);
});

test("a refused call adds nothing and keeps its scope name free", () => {
  const { graph, s, x } = withX();
  const y = s.withOpName("frozen").stopGradient(x);
  assertRefused(() => graph.addGradients(y, x), /frozen/);
  assertRefused(() => graph.addGradients(x, x, { seeds: [] }), /seed/);
  assertRefused(() => graph.addGradients(x, x, { seed: [1] }), /no option "seed"/);
  assertRefused(() => graph.addGradients(x, x, { unconnected: "none" }), /"error" or "zero"/);
  assertRefused(() => graph.addGradients(x), /an x must be/);
  assert.deepEqual([graph.nodes.length, graph.gradientCalls], [2, []]);
  const [zero] = graph.addGradients(y, x, { unconnected: "zero" });
  assert.match(zero.name, /^gradients\//);
  assert.deepEqual(evaluate(graph, zero, { x: 3 }).data, [0]);
});

test("gradients of random broadcasting programs agree with central differences", () => {
  const { pick, fraction } = randomSource(3);
  for (let program = 0; program < 60; program++) {
    const graph = new Graph();
    const s = graph.root;
    const x = s.placeholder("float64", pick([[2, 3], [null, 3], null]));
    const values = [x];
    for (let i = 0; i < 5; i++) {
      const a = pick(values);
      const b = pick([pick(values), fraction(), [fraction(), fraction(), fraction()]]);
      const steps = [
        () => s.add(a, b),
        () => s.sub(b, a),
        () => s.mul(a, b),
        () => s.square(a),
        () => s.mean(a, pick([0, -1]), { keepDims: true }),
      ];
      values.push(pick(steps)());
    }
    const y = s.sum(values.at(-1), [0, 1]);
    const [dx] = graph.addGradients(y, x);

    const session = new Session(graph, { optimize: program % 2 === 0 });
    const point = Float64Array.from({ length: 6 }, fraction);
    const run = (fetch, data) => session.run([fetch], [[x, { dtype: "float64", shape: [2, 3], data }]])[0].data;
    const step = 1e-6;
    const gradient = run(dx, point);
    assert.equal(gradient.length, 6);
    for (const [i, slope] of gradient.entries()) {
      const [above, below] = [step, -step].map((shift) => run(y, point.with(i, point[i] + shift))[0]);
      const estimate = (above - below) / (2 * step);
      assert.ok(Math.abs(slope - estimate) < 1e-5 * (1 + Math.abs(slope)), `program ${program}: ${slope}, ${estimate}`);
    }
  }
});

test("a gradient uses the value of a variable that its forward node read, whatever the run writes", () => {
  const { graph, s, x } = withX();
  const v = s.variable("v", 2);
  const [beforeWrite] = graph.addGradients(s.mul(s.mul(v, x), s.assignAdd(v, 1)), x);
  const [afterWrite] = graph.addGradients(s.withControlDependencies([s.assign(v, 5)]).square(v), v);
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  assert.equal(session.run(beforeWrite, { x: 1 })[0].data[0], 6);
  assert.equal(session.run(afterWrite)[0].data[0], 10);
});

test("a Shape that a gradient was built on cannot be fed", () => {
  const { graph, s, x } = withX([1]);
  const sizes = s.shape(x);
  const [slope] = graph.addGradients(s.add(x, s.fill(sizes, 1)), x);
  assertRefused(() => evaluate(graph, slope, { x: [1], [sizes]: [4] }), /'Shape'.*cannot be fed/);
});
