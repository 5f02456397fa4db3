// The plan stores tensors with their axes in other orders, which must change no result.
import assert from "node:assert/strict";
import { test } from "node:test";
import { Graph, Session } from "../../dist/index.js";
import { assertNear, randomSource, wholeNumbers } from "./support.mjs";

const NCHW = { data_format: "NCHW" };
const WINDOW = { ...NCHW, strides: [1, 1, 1, 1], padding: "SAME" };

/** A chain of ops on tensors of rank 4, among transposes and ops that want channels last. */
function randomProgram(random) {
  const { below, pick, fraction } = random;
  const graph = new Graph();
  const s = graph.root;
  const feeds = new Map();
  const fed = (shape, least = -1) => {
    const input = s.placeholder("float32", shape);
    const { data } = wholeNumbers(random, shape);
    feeds.set(input, { dtype: "float32", shape, data: data.map(() => least + 2 * fraction()) });
    return input;
  };
  const op = (name, inputs, attrs) => s.addOp(name, inputs, attrs).outputs[0];
  const order = () =>
    [0, 1, 2, 3]
      .map((axis) => [fraction(), axis])
      .sort(([a], [b]) => a - b)
      .map(([, axis]) => axis - 4 * below(2));
  const perChannel = (x, least) => fed([x.shape[1]], least);
  const pool = [fed([pick([1, 2]), pick([1, 3, 4]), pick([1, 4, 5]), pick([2, 6])])];
  const sameShape = (x) => pick([fed(x.shape), ...pool.filter(({ shape }) => `${shape}` === `${x.shape}`)]);
  const makers = [
    (x) => s.transpose(x, order()),
    (x) => s.transpose(x, order()),
    (x) =>
      op("Conv2D", [x, s.transpose(fed([3, x.shape[1], 2, 1]), [2, 3, 1, 0])], {
        ...WINDOW,
        strides: [1, 1, 1, pick([1, 2])],
      }),
    (x) =>
      op("DepthwiseConv2dNative", [x, fed([1, 2, x.shape[1], 1])], {
        ...WINDOW,
        padding: "EXPLICIT",
        explicit_paddings: [0, 0, 0, 0, 1, 0, 0, 2],
      }),
    (x) => op(pick(["MaxPool", "AvgPool"]), [x], { ...WINDOW, ksize: [1, 1, 2, 3] }),
    (x) => op("BiasAdd", [x, perChannel(x)], NCHW),
    (x) =>
      op("FusedBatchNormV3", [x, perChannel(x), perChannel(x), perChannel(x), perChannel(x, 1)], {
        ...NCHW,
        epsilon: 0.5,
        is_training: below(2) === 0,
      }),
    (x) => s.tanh(x),
    (x) => s.mul(x, fed(x.shape.map((size) => pick([size, 1])).slice(below(5)))),
    (x) => s.addN([x, sameShape(x), sameShape(x)]),
    (x) => s.selectV2(s.greater(fed(x.shape), 0), x, sameShape(x)),
    (x) => s.cast(s.cast(x, "float64"), "float32"),
    (x) => s.mean(x, below(8) - 4, { keepDims: true }),
    (x) => s.expandDims(s.sum(x, below(8) - 4), below(4)),
    (x) => s.concatV2([x, sameShape(x)], below(8) - 4),
    (x) =>
      s.pad(
        x,
        x.shape.map(() => [below(2), below(2)]),
      ),
    (x) => s.slice(x, x.shape.map(below), [-1, 1, -1, -1]),
    (x) => s.batchMatMulV2(x, s.transpose(fed([x.shape[3], x.shape[1], 2]), [1, 0, 2])),
    (x) => s.batchMatMulV2(x, sameShape(x), { adjY: true }),
  ];
  while (pool.length < 9) pool.push(pick(makers)(pool.at(-1)));
  const gradients = graph.addGradients(s.sin(pool.at(-1)), [...feeds.keys()], { unconnected: "zero" });
  return { graph, feeds, fetches: [pool.at(-1), pick(pool), ...gradients.filter(() => below(3) > 0)] };
}

test("optimised and plain runs agree on random programs of transposes, images and reductions", () => {
  for (let seed = 1; seed <= 400; seed++) {
    const { graph, feeds, fetches } = randomProgram(randomSource(seed * 104729));
    const sessions = [true, false].map((optimize) => new Session(graph, { optimize }));
    const [fast, plain] = sessions.map((session) => session.run(fetches, feeds));
    plain.forEach(({ shape, data }, i) => {
      assert.deepEqual(fast[i].shape, shape, `seed ${seed}`);
      const largest = data.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
      const wrong = data.findIndex((value, at) => !(Math.abs(fast[i].data[at] - value) <= 1e-3 * largest));
      assert.equal(wrong, -1, `seed ${seed}, result ${i}: ${fast[i].data[wrong]}, not ${data[wrong]}`);
    });
    for (const each of [...sessions, graph]) each.dispose();
  }
});

test("a layer with channels first needs no transpose of its filter, and its batch norm fuses with its activation", () => {
  const random = randomSource(5);
  const graph = new Graph();
  const s = graph.root;
  const values = [[1, 2, 4, 4], [3, 2, 3, 3], [3]].map((shape) => wholeNumbers(random, shape));
  const [x, weights, vector] = values.map(({ shape }) => s.placeholder("float32", shape));
  const filter = s.transpose(weights, [2, 3, 1, 0]);
  const [convolved] = s.addOp("Conv2D", [x, filter], WINDOW).outputs;
  const [normed] = s.addOp("FusedBatchNormV3", [convolved, vector, vector, vector, [1, 2, 3]], {
    ...NCHW,
    is_training: false,
  }).outputs;
  const y = s.relu(normed);
  const feeds = [x, weights, vector].map((input, i) => [input, values[i]]);
  const before = graph.nodes.length;
  const entries = new Map(new Session(graph).profile(y, feeds).map((entry) => [entry.node, entry]));
  assert.deepEqual(
    [filter, convolved, normed].map(({ node }) => entries.get(node).fate),
    ["dropped", "ran", "fused"],
  );
  assert.equal(entries.get(normed.node).with, y.node);
  assert.equal(graph.nodes.length, before);
  assertNear(new Session(graph).run(y, feeds)[0], new Session(graph, { optimize: false }).run(y, feeds)[0].data);
});
