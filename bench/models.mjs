// Whole models beside ONNX Runtime Web, on the same ONNX file and one thread. ONNX Runtime also runs our export of the gradient.
import { writeOnnx } from "../dist/index.js";
import { loadEngine } from "./lib/engines.mjs";
import { MODELS, withGradients } from "./lib/model-runs.mjs";
import { median, race, speedUp } from "./lib/race.mjs";
import { printHead, printRow, rounded } from "./lib/table.mjs";

/** @type {(what: string, ours: ArrayLike<unknown>, theirs: ArrayLike<unknown>) => void} */
function requireAgreement(what, ours, theirs) {
  const [mine, others] = [Array.from(ours, Number), Array.from(theirs, Number)];
  const norm = (/** @type {number[]} */ numbers) => Math.sqrt(numbers.reduce((sum, value) => sum + value * value, 0));
  if (!(norm(mine.map((value, i) => value - others[i])) <= 0.02 * norm(mine))) throw new Error(`${what} differs.`);
}

const runtime = await loadEngine("onnx-runtime");
printHead(
  ["Model"],
  [
    "Their forward, ms",
    "Forward",
    "With the input's gradient",
    "With all weights' gradients",
    "Their exported gradient",
  ],
);
for (const [name, make] of Object.entries(MODELS)) {
  const file = make();
  const { model, feeds, ofInput, ofWeights } = await withGradients(file);
  const { graph, session, inputs, outputs } = model;
  const [input, slope] = [feeds.get(inputs.x), ofInput[0]];

  const theirForward = await runtime.loadModel(file, input);
  const theirGradient = await runtime.loadModel(writeOnnx(graph, { inputs, outputs: { y: slope }, session }), input);
  const [y, ourSlope] = session.run([outputs.y, slope], feeds);
  requireAgreement(`The output of ${name}`, y.data, await theirForward());
  requireAgreement(`The gradient of ${name}`, ourSlope.data, await theirGradient());

  const ours = [[outputs.y], [outputs.y, slope], [outputs.y, ...ofWeights]].map(
    (fetches) => () => session.run(fetches, feeds),
  );
  const [yardstick, ...others] = await race([theirForward, ...ours, theirGradient]);
  printRow([name, rounded(median(yardstick)), ...others.map((times) => `${rounded(speedUp(times, yardstick))}×`)]);
  model.dispose();
}
