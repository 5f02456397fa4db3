// Decides what a tensor is called on the page, and which tensor a typed name means.

import { computed } from "@preact/signals";
import { fullName, shortName } from "../sandbox/names";
import type { GradientCallInfo } from "../sandbox/protocol";
import { formatDerivative } from "../ui/format";
import { graph, outputInfo } from "./graph";
import { modelNodes, showingUnused, signature } from "./model";

/** A tensor with several names is shown under the first. */
const namesByOutput = computed(
  () => new Map(graph.value.named.map(({ name, output }) => [output, name] as const).reverse()),
);
const outputsByName = computed(() => new Map(graph.value.named.map(({ name, output }) => [name, output])));

const signatureEnds = computed(() => [...(signature.value?.outputs ?? []), ...(signature.value?.inputs ?? [])]);

/** Returns the name that a script uses for an output, which is the model author's name where possible. */
export function scriptName(output: string): string {
  const short = shortName(output);
  return namesByOutput.value.get(output) ?? (outputsByName.value.has(short) ? output : short);
}

/** Returns the label that the page shows for an output: its key in the chosen signature, or else its script name. */
export const labelOf = (output: string): string =>
  signatureEnds.value.find(([, name]) => name === output)?.[0] ?? scriptName(output);

export const derivativeLabel = (ys: readonly string[], x: string): string =>
  formatDerivative(ys.map(labelOf), labelOf(x));

/** Labels each result of a gradient call, such as "∂y/∂x". */
export function resultLabels({ kind, ys, xs }: GradientCallInfo): string[] {
  if (kind === "jvp") return ys.map((y) => `tangent of ${labelOf(y)}`);
  const labels = xs.map((x) => derivativeLabel(ys, x));
  return kind === "hessian" ? labels.map((label) => `${label.replace("∂", "∂²")}²`) : labels;
}

/** Returns the output that a name in a script means. That output need not exist. */
export const outputNamed = (name: string): string => outputsByName.value.get(name) ?? fullName(name);

/** Returns the output that a typed name means, and also accepts the keys of the chosen signature. */
export function outputLabelled(name: string): string {
  const output = outputNamed(name);
  return outputInfo(output) ? output : (signatureEnds.value.find(([key]) => key === name)?.[1] ?? output);
}

/** Lists the nodes whose outputs can be fetched, without the file's variables that the model does not use. */
const selectableNodes = computed(() => {
  const hidesUnused = !showingUnused.value && !signature.value;
  const isUnused = (name: string) => hidesUnused && !namesByOutput.value.has(fullName(name));
  return modelNodes.value.filter(
    ({ name, hiddenBy, kind, fromFile }) =>
      hiddenBy === null && kind !== "parameter" && !(fromFile && kind === "variable" && isUnused(name)),
  );
});

/** Lists the tensors that a form offers, starting with the ones that the model's author named. */
export const selectableTensors = computed(() => {
  const outputs = new Set(selectableNodes.value.flatMap((node) => node.outputs.map(({ name }) => name)));
  const named = graph.value.named.filter(({ output }) => outputs.has(output));
  const others = [...outputs].filter((output) => !namesByOutput.value.has(output));
  return [...named, ...others.map((output) => ({ role: "other" as const, name: scriptName(output), output }))];
});
