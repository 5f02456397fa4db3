// The memory that a model's gradient takes, beside the least that it could: the weights, and the forward tensors that the
// gradient nodes read. Each figure comes from a process of its own.
import { init, listDTypes } from "../dist/index.js";
import { inOwnProcess, ownJob } from "./lib/isolate.mjs";
import { MODELS, withGradients } from "./lib/model-runs.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";

/** @typedef {import("../dist/index.js").Output} Output */

/** Loads the wasm, and gives a way to find the most memory that it has used. It never clears what it has freed. */
async function watchMemory() {
  const { Memory } = WebAssembly;
  /** @type {WebAssembly.Memory[]} */
  const made = [];
  WebAssembly.Memory = class extends Memory {
    /** @param {WebAssembly.MemoryDescriptor} sizes */
    constructor(sizes) {
      super(sizes);
      made.push(this);
    }
  };
  await init();
  return () => 4 * new Uint32Array(made[0].buffer).findLastIndex((word) => word !== 0);
}

/** @param {Iterable<Output>} tensors */
function bytesOf(tensors) {
  const widths = new Map(listDTypes().map(({ name, width }) => [name, width]));
  const sizes = [...tensors].map(({ dtype, shape }) =>
    (shape ?? []).reduce((/** @type {number} */ a, b) => a * (b ?? 0), widths.get(dtype) ?? 0),
  );
  return sizes.reduce((a, b) => a + b, 0);
}

/**
 * The forward tensors that these gradients read, less those that follow from the weights alone.
 * @param {Output[]} gradients
 * @param {import("../dist/index.js").Model} model
 */
function activationsReadBy(gradients, { graph, inputs }) {
  const followsInput = new Set([inputs.x.node]);
  for (const node of graph.nodes) {
    if (node.dataInputs.some((each) => followsInput.has(each.node))) followsInput.add(node);
  }
  const backward = new Set(gradients.map(({ node }) => node));
  /** @type {Set<Output>} */
  const read = new Set();
  for (const { dataInputs } of backward) {
    for (const each of dataInputs) {
      if (each.node.origin) backward.add(each.node);
      else if (followsInput.has(each.node)) read.add(each);
    }
  }
  return read;
}

if (ownJob) {
  const peakBytes = await watchMemory();
  const file = MODELS[ownJob.name]();
  const { model, feeds, ofInput, ofWeights } = await withGradients(file);
  const gradients = ownJob.ofWeights ? ofWeights : ofInput;
  for (let run = 0; run < 3; run++) model.session.run(gradients, feeds);
  const activations = bytesOf(activationsReadBy(gradients, model));
  console.log(JSON.stringify([file.length, activations, bytesOf(gradients), peakBytes()].map((bytes) => bytes / 1e6)));
} else {
  printHead(
    ["Model", "Gradient of"],
    ["Weights, MB", "Activations, MB", "Results, MB", "Peak, MB", "Peak ÷ their sum"],
  );
  for (const name of Object.keys(MODELS)) {
    for (const ofWeights of [false, true]) {
      const [weights, activations, results, peak] = inOwnProcess(import.meta.url, { name, ofWeights });
      const figures = [weights, activations, results, peak, peak / (weights + activations + results)];
      printRow([name, ofWeights ? "All weights" : "The input", ...figures.map(rounded)]);
    }
  }
}
