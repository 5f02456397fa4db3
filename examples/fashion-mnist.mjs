// Trains a 784-128-10 network on Fashion-MNIST (Xiao, Rasul and Vollgraf, Zalando Research, 2017).
// Usage: node examples/fashion-mnist.mjs [FOLDER], by default where Debian's dataset-fashion-mnist puts the files.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Graph, init, Session } from "gradscope";
import { dense } from "./dense.mjs";

const folder = process.argv[2] ?? "/usr/share/datasets/fashion-mnist";
if (!existsSync(join(folder, "train-images-idx3-ubyte.gz"))) {
  console.error(`${folder} has no Fashion-MNIST files. Install dataset-fashion-mnist, or name their folder.`);
  process.exit(1);
}

const PIXELS = 28 * 28;
const BATCH = 100;

/** @param {string} part */
function load(part) {
  const images = gunzipSync(readFileSync(join(folder, `${part}-images-idx3-ubyte.gz`))).subarray(16);
  const labels = gunzipSync(readFileSync(join(folder, `${part}-labels-idx1-ubyte.gz`))).subarray(8);
  return { images: new Float32Array(images), labels: new Int32Array(labels) };
}

/** @type {(part: ReturnType<typeof load>, first: number, count: number) => Record<string, import("gradscope").Tensor>} */
const feedsOf = ({ images, labels }, first, count) => ({
  images: { dtype: "float32", shape: [count, PIXELS], data: images.subarray(first * PIXELS, (first + count) * PIXELS) },
  labels: { dtype: "int32", shape: [count], data: labels.subarray(first, first + count) },
});

await init();
const graph = new Graph();
const s = graph.root;

const images = s.withOpName("images").placeholder("float32", [null, PIXELS]);
const labels = s.withOpName("labels").placeholder("int32", [null]);
const logits = dense(
  s.subScope("output"),
  s.relu(dense(s.subScope("hidden"), s.mul(images, 1 / 255), PIXELS, 128)),
  128,
  10,
);
const loss = s.mean(s.sparseSoftmaxCrossEntropyWithLogits(logits, labels)[0], 0);
const accuracy = s.mean(s.cast(s.equal(s.argMax(logits, 1, { outputType: "int32" }), labels), "float32"), 0);
const { step } = s.minimize(loss, { optimizer: "adam" });

const session = new Session(graph);
session.run([], {}, { targets: s.initializeVariables() });
const train = load("train");
const test = load("t10k");
for (let epoch = 1; epoch <= 5; epoch++) {
  let total = 0;
  for (let first = 0; first < train.labels.length; first += BATCH) {
    total += Number(session.run([loss], feedsOf(train, first, BATCH), { targets: step })[0].data[0]);
  }
  const right = Number(session.run([accuracy], feedsOf(test, 0, test.labels.length))[0].data[0]);
  const mean = (total * BATCH) / train.labels.length;
  console.log(`epoch ${epoch}: loss ${mean.toFixed(4)}, test accuracy ${(100 * right).toFixed(1)}%`);
}
