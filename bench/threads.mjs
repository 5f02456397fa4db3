// What a second thread gains. Two copies of the module, one with threads and one without, take turns in one process.
import { MODELS } from "./lib/model-runs.mjs";
import { median, race, speedUp } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";

/** @typedef {typeof import("../dist/index.js")} Gradscope */
/** @typedef {import("../dist/index.js").Output} Output */

/**
 * The inputs are variables and only one element of the result is fetched, so that no time goes on copying.
 * @param {number[][]} shapes
 * @param {(...inputs: Output[]) => Output} build
 */
const kernel =
  (shapes, build) =>
  async (/** @type {Gradscope} */ { Graph, Session }) => {
    const graph = new Graph();
    const session = new Session(graph);
    const inputs = shapes.map((shape) => graph.root.variableV2("float32", shape));
    const values = shapes.map((shape) => new Float32Array(shape.reduce((a, b) => a * b)).map((_, i) => Math.sin(i)));
    session.setVariables(inputs.map((input, i) => [input, { dtype: "float32", shape: shapes[i], data: values[i] }]));
    const first = build(...inputs)
      .reshape([-1])
      .slice([0], [1]);
    return () => session.run(first);
  };

/** @param {() => Uint8Array} make */
const wholeModel =
  (make) =>
  async (/** @type {Gradscope} */ { openModel }) => {
    const { session, outputs } = await openModel({ "model.onnx": make() });
    const feeds = session.randomFeeds(outputs.y);
    return () => session.run(outputs.y, feeds);
  };

const WORKLOADS = {
  "Matmul 512³": kernel(
    [
      [512, 512],
      [512, 512],
    ],
    (a, b) => a.matMul(b),
  ),
  "48 products of 128 × 64 × 128": kernel(
    [
      [48, 128, 64],
      [48, 64, 128],
    ],
    (a, b) => a.batchMatMulV2(b),
  ),
  "Convolution 3 × 3, 56² × 64": kernel(
    [
      [1, 56, 56, 64],
      [3, 3, 64, 64],
    ],
    (x, filter) => x.conv2D(filter, [1, 1, 1, 1], "SAME"),
  ),
  "Convolution 1 × 1, 28² × 192": kernel(
    [
      [1, 28, 28, 192],
      [1, 1, 192, 192],
    ],
    (x, filter) => x.conv2D(filter, [1, 1, 1, 1], "SAME"),
  ),
  "Depthwise 3 × 3, 56² × 144": kernel(
    [
      [1, 56, 56, 144],
      [3, 3, 144, 1],
    ],
    (x, filter) => x.depthwiseConv2dNative(filter, [1, 1, 1, 1], "SAME"),
  ),
  "tanh(x · a + b) of 2²⁰": kernel([[4096, 256], [256], [256]], (x, a, b) => x.mul(a).add(b).tanh()),
  ...Object.fromEntries(Object.entries(MODELS).map(([name, make]) => [`${name}, forward`, wholeModel(make)])),
};

/** @type {Gradscope[]} */
const copies = [];
for (const threads of [1, 2]) {
  copies.push(await import(`../dist/index.js?threads=${threads}`));
  await copies.at(-1)?.init({ threads });
}
printHead(["Workload"], ["1 thread, ms", "2 threads, ms", "Speed-up"]);
for (const [name, prepare] of Object.entries(WORKLOADS)) {
  // The rounds are long, since the system may take a while to give a worker that has slept a core of its own.
  const [one, two] = await race(await Promise.all(copies.map(prepare)), { rounds: 31, millisecondsPerRound: 250 });
  printRow([name, rounded(median(one)), rounded(median(two)), `${rounded(speedUp(two, one))}×`]);
}
