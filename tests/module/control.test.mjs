import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { assertRefused, evaluate, names, randomSource, withX } from "./support.mjs";

const scalars = (graph, fetches, feeds) => fetches.map((fetch) => evaluate(graph, fetch, feeds).data[0]);

/** Applies `step` to the values `count` times. */
const repeat = (s, count, values, step) =>
  s
    .whileLoop(
      (b, i) => b.less(i, count),
      (b, i, ...rest) => [b.add(i, 1), ...[step(b, ...rest)].flat()],
      [s.constant(0, "int32"), ...values],
    )
    .slice(1);

const everyNode = (nodes) => nodes.flatMap((node) => [node, ...node.bodies.flatMap((body) => everyNode(body.nodes))]);

test("an integer counter has the gradient 1", () => {
  const graph = new Graph();
  const start = graph.root.constant(0, "int32");
  const [i] = graph.root.whileLoop(
    (s, i) => s.less(i, 10),
    (s, i) => s.add(i, 1),
    start,
  );
  assert.deepEqual(scalars(graph, [i, ...graph.addGradients(i, start)]), [10, 1]);
  assert.deepEqual(names(everyNode([i.node])), [
    "while",
    "while/cond/arg",
    "while/cond/Const",
    "while/cond/Less",
    "while/body/arg",
    "while/body/Const",
    "while/body/Add",
  ]);
});

test("squaring until 10: the trips depend on the data, may be none, and differentiate twice", () => {
  const { graph, s, x } = withX();
  const [y] = s.whileLoop(
    (b, a) => b.less(a, 10),
    (b, a) => b.mul(a, a),
    x,
  );
  const before = graph.nodes.length;
  const [dx] = graph.addGradients(y, x, { scope: "back" });
  assert.ok(everyNode(graph.nodes.slice(before)).every(({ name }) => name.startsWith("back/")));
  assert.equal(dx.node.origin, y.node);
  const [second] = graph.addGradients(dx, x);
  assert.deepEqual(scalars(graph, [y, dx, second], { x: 1.5 }), [25.62890625, 136.6875, 56 * 1.5 ** 6]);
  assert.deepEqual(scalars(graph, [y, dx, second], { x: 11 }), [11, 1, 0]);
});

test("nested loops differentiate with respect to a captured tensor, to the third order", () => {
  const { graph, s, x } = withX();
  const [y] = repeat(s, 2, [1], (outer, a) => repeat(outer, 2, [a], (inner, b) => inner.mul(b, x)));
  const [first] = graph.addGradients(y, x);
  const [second] = graph.addGradients(first, x);
  assert.deepEqual(scalars(graph, [y, first, second, ...graph.addGradients(second, x)], { x: 2 }), [16, 32, 48, 48]);
});

test("a gradient can be asked for inside a body", () => {
  const { graph, s, x } = withX();
  const [y] = repeat(s, 2, [0], (b, a) => b.add(a, graph.addGradients(b.square(x), x)[0]));
  assert.deepEqual(scalars(graph, [y, ...graph.addGradients(y, x)], { x: 2 }), [8, 4]);
  assert.equal(graph.gradientCalls[0].scope, "while/body/gradients");
});

test("only the branch taken contributes", () => {
  const { graph, s, x } = withX();
  const y = s.cond(
    s.greater(x, 0),
    (b) => b.sqrt(x),
    (b) => b.mul(x, 3),
  );
  const fetches = [y, ...graph.addGradients(y, x)];
  assert.deepEqual(scalars(graph, fetches, { x: -4 }), [-12, 3]);
  assert.deepEqual(scalars(graph, fetches, { x: 4 }), [2, 0.25]);
  assert.deepEqual(
    s.cond(
      true,
      () => [x, 1],
      () => [2, x],
    ).length,
    2,
  );
});

test("a loop variable may change its shape", () => {
  const { graph, s, x } = withX([1]);
  const [y] = repeat(s, 3, [x], (b, a) => b.concatV2([a, b.mul(a, x)], 0));
  assert.deepEqual(y.shape, [null]);
  assert.deepEqual(evaluate(graph, y, { x: [2] }).data, [2, 4, 4, 8, 4, 8, 8, 16]);
  assert.deepEqual(scalars(graph, graph.addGradients(y, x), { x: [2] }), [1 + 3 * 4 + 3 * 12 + 32]);
});

test("a body reads and updates variables, and is never replayed where that would differ", () => {
  const { graph, s, x } = withX();
  const [count, w] = [s.variable("count", 0, { resource: true }), s.variable("w", 3, { resource: true })];
  const counted = (read) =>
    repeat(s, 2, [x], (b, a) => {
      b.assignAddVariableOp(count, 1);
      return b.mul(a, b.readVariableOp(read));
    })[0];
  const [y, dependent] = [counted(w), counted(count)];
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  const results = session.run([y, ...graph.addGradients(y, [x, w]), count], { x: 2 });
  assert.deepEqual(
    results.map(({ data }) => data[0]),
    [18, 9, 12, 0],
  );
  assert.equal(session.run([count])[0].data[0], 2);
  assert.equal(session.run([dependent], { x: 1 })[0].data[0], 2 * 3);

  const [noisy] = repeat(s, 2, [x], (b, a) => b.mul(a, b.randomUniform([], "float32")));
  const before = graph.nodes.length;
  assertRefused(
    () => graph.addGradients(dependent, x),
    /'while_1'.*variable 'count', which the body writes/,
    "UNIMPLEMENTED",
  );
  assertRefused(() => graph.addGradients(noisy, x), /'while_2\/body\/RandomUniform' draws random/, "UNIMPLEMENTED");
  assert.equal(graph.nodes.length, before);
});

test("a replay sees a variable as the forward pass did, or is refused", () => {
  const { graph, s, x } = withX();
  const w = s.variable("w", 3, { resource: true });
  const scaled = (scope) =>
    scope.cond(
      true,
      (b) => b.mul(x, b.readVariableOp(w)),
      () => x,
    );
  const after = s.withControlDependencies(s.assignVariableOp(w, 5));
  const session = new Session(graph);
  session.run([], {}, { targets: s.initializeVariables() });
  assert.equal(session.run(graph.addGradients(scaled(after), x), { x: 1 })[0].data[0], 5);
  assertRefused(() => graph.addGradients(after.square(scaled(s)), x), /changes the variable 'w'/, "UNIMPLEMENTED");
});

test("a session forgets a run of a node that was taken back", () => {
  const { graph, s, x } = withX();
  const session = new Session(graph);
  const runThenThrow = () => {
    s.withOpName("y").neg(x);
    assert.equal(session.run("y", { x: 3 })[0].data[0], -3);
    throw new Error("mine");
  };
  assert.throws(() => s.whileLoop(runThenThrow, runThenThrow, x), /mine/);
  s.withOpName("y").square(x);
  assert.equal(session.run("y", { x: 3 })[0].data[0], 9);
});

test("a callback that throws, or builds what cannot be, leaves the graph as it was", () => {
  const { graph, s, x } = withX();
  const failure = new Error("mine");
  let leaked;
  const throwing = (b, a) => {
    leaked = { scope: b, tensor: b.square(a), outside: s.neg(x) };
    assert.equal(graph.nodes.length, 2);
    throw failure;
  };
  assert.throws(
    () => s.whileLoop((b, a) => b.less(a, 1), throwing, x),
    (error) => error === failure,
  );
  assertRefused(() => leaked.scope.neg(x), /finished/, "FAILED_PRECONDITION");
  assertRefused(() => s.neg(leaked.tensor), /taken back/, "FAILED_PRECONDITION");
  assertRefused(
    () =>
      s.whileLoop(
        (_, a) => a,
        (_, a) => a,
        x,
      ),
    /'while'.*must be one bool/,
  );
  assertRefused(
    () =>
      s.whileLoop(
        () => true,
        (_, a) => [a, a],
        x,
      ),
    /1 variables.*2 results/,
  );
  assertRefused(
    () =>
      s.whileLoop(
        () => true,
        (b, a) => b.cast(a, "int32"),
        x,
      ),
    /starts as float32/,
  );
  assertRefused(
    () =>
      s.whileLoop(
        () => true,
        (_, a) => s.neg(a),
        x,
      ),
    /scope that the callback was given/,
  );
  assertRefused(
    () =>
      s.cond(
        true,
        () => x,
        (b) => b.constant(1, "int32"),
      ),
    /float32 in one branch and int32/,
  );
  const nest = (scope) => scope.cond(true, nest, () => x);
  assertRefused(() => nest(s), /nested past the limit/, "RESOURCE_EXHAUSTED");
  assert.deepEqual(names(graph.nodes), ["x"]);
  assert.equal(
    s.cond(
      true,
      (b) => b.neg(x),
      () => x,
    ).name,
    "cond:0",
  );
  assertRefused(() => new Session(graph).run("cond/then/Neg", { x: 1 }), /only inside 'cond\/then'/);
});

test("an endless loop meets the limit, and the session goes on", () => {
  const { graph, s, x } = withX();
  const [y] = s.withOpName("forever").whileLoop(
    (b, a) => b.greater(a, 0),
    (_, a) => a,
    x,
  );
  const session = new Session(graph, { maxIterations: 1000 });
  assertRefused(() => session.run(y, { x: 1 }), /'forever'.*limit of 1000 trips/, "RESOURCE_EXHAUSTED");
  assert.equal(session.run(y, { x: -1 })[0].data[0], -1);
});

test("a trace has each trip's values, and a NaN is followed out of a loop", () => {
  const { graph, s, x } = withX();
  const [y] = repeat(s, 3, [x], (b, a) => b.sub(b.sqrt(a), 2));
  const session = new Session(graph);
  const entries = session.trace({ x: 9 });
  assert.equal(entries.find(({ node }) => node === y.node).trips, 3);
  assert.deepEqual(
    entries.filter(({ node }) => node.op === "Sqrt").map(({ outputs }) => outputs[0].data[0]),
    [3, 1, Number.NaN],
  );
  assert.deepEqual(names(session.explainNonFinite(y, { x: 9 }).path), ["while/body/Sqrt", "while/body/Sub", "while"]);
});

test("what only decides the trips, or is stopped inside, is named as the blocker", () => {
  const { graph, s, x } = withX();
  const [y] = s.whileLoop(
    (b, a) => b.less(a, x),
    (b, a) => b.add(a, 1),
    0,
  );
  assertRefused(() => graph.addGradients(y, x), /'while'.*only decides what runs/);
  const [z] = repeat(s, 2, [1], (b, a) => b.mul(a, b.stopGradient(x)));
  assertRefused(() => graph.addGradients(z, x), /while_1\/body\/StopGradient/);
});

/** A random program over two vectors, which can be built with loops and branches or unrolled. */
function randomProgram(random, depth) {
  const kind = depth === 0 ? 0 : random.below(4);
  if (kind === 0) {
    const [unary, binary] = [random.pick(["sin", "tanh", "identity"]), random.pick(["mul", "add", "sub"])];
    const [first, second, target] = [random.below(3), random.below(3), random.below(2)];
    return (s, values, w) => values.with(target, s[unary](s[binary]([...values, w][first], [...values, w][second])));
  }
  const [one, other] = [randomProgram(random, depth - 1), randomProgram(random, depth - 1)];
  const count = random.below(4);
  if (kind === 1) return (s, values, ...rest) => other(s, one(s, values, ...rest), ...rest);
  if (kind === 2) {
    return (s, values, w, unroll) =>
      unroll
        ? (count > 1 ? one : other)(s, values, w, true)
        : s.cond(
            count > 1,
            (b) => one(b, values, w),
            (b) => other(b, values, w),
          );
  }
  return (s, values, w, unroll) => {
    const trip = (b, now) => other(b, one(b, now, w, unroll), w, unroll);
    return unroll
      ? Array.from({ length: count }).reduce((now) => trip(s, now), values)
      : repeat(s, count, values, (b, ...now) => trip(b, now));
  };
}

test("random loops and branches agree with their unrolled forms, to the second order", () => {
  for (let seed = 1; seed <= 60; seed++) {
    const program = randomProgram(randomSource(seed * 7919), 3);
    const [rolled, unrolled] = [false, true].map((unroll) => {
      const graph = new Graph();
      const s = graph.root;
      const xs = ["a", "b", "w"].map((name) => s.withOpName(name).placeholder("float64", seed % 2 ? [2] : null));
      const ys = program(s, xs.slice(0, 2), xs[2], unroll);
      const first = graph.addGradients(ys, xs, { unconnected: "zero" });
      const second = graph.addGradients(
        first.map((dx) => s.square(dx)),
        xs,
        { unconnected: "zero" },
      );
      const session = new Session(graph, { optimize: seed % 3 > 0 });
      const results = session.run([...ys, ...first, ...second], { a: [0.3, -0.7], b: [0.9, 0.2], w: [-0.5, 0.6] });
      session.dispose();
      graph.dispose();
      return results.flatMap(({ data }) => [...data]);
    });
    assert.equal(rolled.length, 16);
    rolled.forEach((value, i) => {
      assert.ok(
        Math.abs(value - unrolled[i]) <= 1e-9 * (1 + Math.abs(value)),
        `seed ${seed}: ${rolled} and ${unrolled}`,
      );
    });
  }
});

test("a predicate that turns out to be no scalar is refused in the run", () => {
  const { graph, s, x } = withX(null);
  const y = s.cond(
    s.greater(x, 0),
    () => 1,
    () => 2,
  );
  assert.deepEqual(evaluate(graph, y, { x: -1 }).data, [2]);
  assertRefused(() => evaluate(graph, y, { x: [-1] }), /cond\/EnsureShape.*\[1\]/);
});
