// Builds a graph over two workers, adds its gradients, and has a TensorFlow cluster run it.
//
//   node examples/cluster.mjs [a Python that has TensorFlow]
import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Graph, init, Session, writeGraph } from "gradscope";

await init();

const graph = new Graph();
const [first, second] = [0, 1].map((task) =>
  graph.root.subScope(`worker${task}`).withDevice(`/job:worker/task:${task}`),
);
const x = first.constant([[0.5, -1, 2]]);
const w = first.constant([
  [0.1, 0.2],
  [0.3, -0.4],
  [0.5, 0.6],
]);
const hidden = first.tanh(first.matMul(x, w));
const v = second.constant([[1.5], [-2]]);
const loss = second.l2Loss(second.matMul(hidden, v));
const fetches = [loss, ...graph.addGradients(loss, [w, v])];

const here = new Session(graph).run(fetches);
const script = fileURLToPath(new URL("cluster.py", import.meta.url));
const printed = execFileSync(process.argv[2] ?? "python", [script, ...fetches.map(String)], {
  input: writeGraph(graph),
});
const there = JSON.parse(printed.toString());

for (const [i, fetch] of fetches.entries()) {
  const { device, values } = there[i];
  const gap = Math.max(...here[i].data.map((value, position) => Math.abs(value - values[position])));
  console.log(`${fetch} ran on ${device}, and differs from gradscope's by ${gap.toExponential(0)}`);
  if (!(gap < 1e-5)) process.exitCode = 1;
}
