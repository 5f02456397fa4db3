import assert from "node:assert/strict";
import { test } from "node:test";
import * as single from "../../dist/index.js";
import { assertRefused, randomSource } from "./support.mjs";

const threaded = await import("../../dist/index.js?threads");
await threaded.init({ threads: 2 });
await threaded.init({ threads: 3 });

const WINDOW = { strides: [1, 1, 1, 1], padding: "SAME" };
const convolution = (op, attrs) => (s, x, filter) => s.addOp(op, [x, filter], { ...WINDOW, ...attrs }).outputs[0];

/** The shapes of each program's inputs, and the program. */
const PROGRAMS = {
  "a product": [
    [
      [333, 200],
      [333, 77],
    ],
    (s, a, b) => s.matMul(a, b, { transposeA: true }),
  ],
  "a vector times a matrix": [
    [
      [1, 700],
      [700, 900],
    ],
    (s, a, b) => s.matMul(a, b),
  ],
  "a batch of products": [
    [
      [7, 60, 50],
      [7, 50, 70],
    ],
    (s, a, b) => s.batchMatMulV2(a, b),
  ],
  "a 3 × 3 convolution": [
    [
      [2, 21, 19, 32],
      [3, 3, 32, 48],
    ],
    convolution("Conv2D"),
  ],
  "a 3 × 3 convolution with a block of tiles for every thread": [
    [
      [3, 25, 23, 20],
      [3, 3, 20, 36],
    ],
    convolution("Conv2D"),
  ],
  "a strided convolution": [
    [
      [2, 21, 19, 64],
      [3, 3, 64, 24],
    ],
    convolution("Conv2D", { strides: [1, 2, 2, 1] }),
  ],
  "a depthwise convolution": [
    [
      [2, 31, 29, 52],
      [3, 3, 52, 1],
    ],
    convolution("DepthwiseConv2dNative"),
  ],
  "elementwise ops": [[[3000, 77], [77]], (s, a, b) => s.tanh(s.mul(s.add(a, b), a))],
};

/** The result and its gradients. */
function compute({ Graph, Session }, [shapes, build]) {
  const { fraction } = randomSource(3);
  const graph = new Graph();
  const inputs = shapes.map((shape) => graph.root.placeholder("float32", shape));
  const y = build(graph.root, ...inputs);
  const feeds = inputs.map((input) => [input, new Float32Array(input.shape.reduce((a, b) => a * b)).map(fraction)]);
  return new Session(graph).run([y, ...graph.addGradients(y, inputs, { seeds: [y] })], feeds);
}

for (const [name, program] of Object.entries(PROGRAMS)) {
  test(`threads share ${name} and its gradients, and give the same bits as one thread`, (t) => {
    const alone = compute(single, program);
    const wakings = t.mock.method(Atomics, "notify");
    const shared = compute(threaded, program);
    assert.deepEqual(shared, alone);
    assert.ok(wakings.mock.callCount() > 0);
    assert.ok(shared.every(({ data }) => data.buffer instanceof ArrayBuffer));
  });
}

test("workers keep up as the memory grows", () => {
  const graph = new threaded.Graph();
  const s = graph.root;
  const size = s.placeholder("int32", [2]);
  const ones = s.fill(size, 1);
  const product = s.matMul(ones, s.transpose(s.slice(s.add(ones, ones), [0, 0], [3, -1])));
  const session = new threaded.Session(graph, { optimize: false });
  for (const rows of [1000, 10_000, 40_000]) {
    assert.deepEqual([...new Set(session.run(product, [[size, [rows, 500]]])[0].data)], [1000]);
  }
});

test("an integer op that fails gives its error with threads too", () => {
  const refusalOf = ({ Graph, Session }) => {
    const s = new Graph().root;
    const divisor = s.placeholder("int32", []);
    return () => new Session(s.graph).run(s.floorDiv(s.fill([1 << 20], divisor), divisor), [[divisor, 0]]);
  };
  assertRefused(refusalOf(single), /division by zero/);
  assert.throws(refusalOf(threaded), /division by zero/);
});
