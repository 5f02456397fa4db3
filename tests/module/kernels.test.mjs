// The vector kernels, against float64 arithmetic.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { randomSource } from "./support.mjs";

const floats = (shape, data) => ({ dtype: "float32", shape, data: Float32Array.from(data) });

function run(op, inputs, attrs) {
  const graph = new Graph();
  const session = new Session(graph);
  const [result] = session.run(graph.root.addOp(op, inputs, attrs));
  for (const each of [session, graph]) each.dispose();
  return result.data;
}

/** By a series whose terms all have one sign. From 6 on, the result is 1 in float64. */
function erf(x) {
  if (!(Math.abs(x) < 6)) return Math.sign(x);
  let sum = x;
  for (let n = 1, term = x; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
    term *= (2 * x * x) / (2 * n + 1);
    sum += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * sum;
}

/** The bounds in docs/performance.md. */
const FUNCTIONS = {
  Exp: [Math.exp, 1.5],
  Log: [Math.log, 1.5],
  Tanh: [Math.tanh, 3],
  Sigmoid: [(x) => 1 / (1 + Math.exp(-x)), 3],
  Erf: [erf, 2],
};

/** Floats evenly spread over all bit patterns, and the ones where a method changes or a result leaves the range. */
function sampleFloats() {
  const patterns = Uint32Array.from({ length: 2 ** 20 - 1 }, (_, i) => i * 4099);
  const edges = [0, 1, 4, 1e-45, 1.17e-38, 3.4e38, 9, 10, 87.3, 88.72, 88.73, 103.9, 104.1, Infinity, Number.NaN];
  return Float32Array.from([...new Float32Array(patterns.buffer), ...edges, ...edges.map((x) => -x)]);
}

const ulpOf = (x) => 2 ** Math.max(Math.floor(Math.log2(Math.abs(x))) - 23, -149);

for (const [op, [exact, bound]] of Object.entries(FUNCTIONS)) {
  test(`${op} is within ${bound} ulps everywhere, and exact at zeros, infinities and NaN`, () => {
    const xs = sampleFloats();
    const ys = run(op, [floats([xs.length], xs)]);
    xs.forEach((x, i) => {
      const want = exact(x);
      const isSpecial = !Number.isFinite(Math.fround(want)) || !Number.isFinite(x) || x === 0;
      const isRight = isSpecial ? Object.is(ys[i], Math.fround(want)) : Math.abs(ys[i] - want) <= bound * ulpOf(want);
      if (!isRight) assert.fail(`${op}(${x}) is ${ys[i]}, not ${want}`);
    });
  });
}

test("MatMul is exact on small integers, for every transpose and across the edges of its tiles and blocks", () => {
  const { below, pick } = randomSource(7);
  const matrix = (shape) =>
    floats(
      shape,
      Array.from({ length: shape[0] * shape[1] }, () => below(7) - 3),
    );
  for (let trial = 0; trial < 120; trial++) {
    const sizes = [0, 1, 2].map(() => pick([1, 1, 2, 3, 4, 5, 8, 9, 17]));
    sizes[trial % 3] = pick([sizes[0], 256, 257, 513, 600]);
    const [rows, depth, columns] = sizes;
    const [transpose_a, transpose_b] = [pick([false, true]), pick([false, true])];
    const a = matrix(transpose_a ? [depth, rows] : [rows, depth]);
    const b = matrix(transpose_b ? [columns, depth] : [depth, columns]);
    const wanted = new Float32Array(rows * columns).map((_, position) => {
      const [i, j] = [Math.floor(position / columns), position % columns];
      let sum = 0;
      for (let k = 0; k < depth; k++) {
        sum +=
          a.data[transpose_a ? k * rows + i : i * depth + k] * b.data[transpose_b ? j * depth + k : k * columns + j];
      }
      return sum;
    });
    assert.deepEqual(
      run("MatMul", [a, b], { transpose_a, transpose_b }),
      wanted,
      `${sizes} ${transpose_a} ${transpose_b}`,
    );
  }
});

test("Transpose moves each element to its place, across the edges of its tiles", () => {
  const { pick, fraction } = randomSource(9);
  for (let trial = 0; trial < 100; trial++) {
    const shape = Array.from({ length: pick([2, 3, 4, 6]) }, (_, axis) => pick(axis < 2 ? [1, 3, 17, 37] : [1, 2, 5]));
    const order = shape
      .map((_, axis) => [fraction(), axis])
      .sort(([a], [b]) => a - b)
      .map(([, axis]) => axis);
    const strides = shape.map((_, axis) => shape.slice(axis + 1).reduce((a, b) => a * b, 1));
    const wanted = order.reduce(
      (offsets, axis) =>
        offsets.flatMap((offset) => Array.from({ length: shape[axis] }, (_, i) => offset + i * strides[axis])),
      [0],
    );
    assert.deepEqual([...run("Transpose", [floats(shape, wanted.keys()), order])], wanted, `${shape} by ${order}`);
  }
});
