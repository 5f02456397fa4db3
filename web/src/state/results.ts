// Decides which outputs count as the results of a run.

import { computed } from "@preact/signals";
import { loopVariables } from "./bodies";
import { graph } from "./graph";
import { modelNodes, signature } from "./model";
import { labelOf, resultLabels } from "./names";

/** The results are the signature's outputs, the ys, the forward outputs that nothing reads, and the gradients. */
export const results = computed(() => {
  const { gradientCalls } = graph.value;
  const forward = modelNodes.value.filter(({ gradientScope, owner }) => gradientScope === null && owner === null);
  const used = new Set(forward.flatMap(({ inputs }) => inputs));
  const ends = forward
    .filter(({ kind, outputs }) => kind !== "constant" && !outputs.some(({ name }) => used.has(name)))
    .flatMap((node) => (node.box === "loop" ? node.outputs.slice(0, loopVariables(node).length) : node.outputs))
    .map(({ name }) => name);
  // A gradient that is differentiated again is listed once, as a gradient.
  const gradients = new Set(gradientCalls.flatMap(({ results }) => results));
  const values = new Set([
    ...(signature.value?.outputs.map(([, name]) => name) ?? []),
    ...gradientCalls.flatMap(({ ys }) => ys.filter((y) => !gradients.has(y))),
    ...ends,
  ]);
  return [
    ...Array.from(values, (output) => ({ output, label: labelOf(output), scope: "" })),
    ...gradientCalls.flatMap((call) =>
      resultLabels(call).map((label, i) => ({ output: call.results[i] ?? "", label, scope: call.scope })),
    ),
  ];
});
