// Selects the gradient that the Backprop view draws, from the diagnosis or from one of the script's gradient calls.

import { computed } from "@preact/signals";
import type { Statistics } from "gradscope";
import { nodeOf } from "../sandbox/names";
import { currentSignal, outcome } from "./current";
import { graph, nodesByName } from "./graph";
import { outputValue } from "./values";

export const diagnosis = computed(() => outcome.value.diagnosis.value);

export const chosenCall = currentSignal((state) => state.shownCall);

/**
 * This is the index of the gradient call that is shown. It is null if the diagnosis is shown, or if there is no call.
 */
export const shownCall = computed(() => {
  const calls = graph.value.gradientCalls;
  const chosen = calls.findIndex(({ scope, kind }) => scope === chosenCall.value && kind === "gradient");
  if (chosen >= 0) return chosen;
  const first = calls.findIndex(({ kind }) => kind === "gradient");
  return diagnosis.value || first < 0 ? null : first;
});

export const call = computed(() => (shownCall.value === null ? undefined : graph.value.gradientCalls[shownCall.value]));

/** The shown gradient is the gradient of these outputs. */
export const shownYs = computed<string[]>(() => {
  const loss = graph.value.loss?.loss ?? graph.value.training?.loss;
  return call.value?.ys ?? (loss ? [loss] : []);
});

export const edgeKey = (input: string, node: string): string => `${input}\n${node}`;

export const valueStatistics = (output: string): Statistics | null =>
  outputValue(output)?.statistics ?? diagnosis.value?.tensors.get(output)?.value ?? null;

/** Maps each forward output to its gradient, and each `edgeKey` to that reader's contribution to the gradient. */
export const gradients = computed<ReadonlyMap<string, Statistics>>(() => {
  const found = new Map<string, Statistics>();
  const note = (key: string, statistics: Statistics | null | undefined) => statistics && found.set(key, statistics);
  if (!call.value) {
    for (const { output, gradient, contributions } of diagnosis.value?.tensors.values() ?? []) {
      note(output, gradient);
      for (const [node, contribution] of contributions) note(edgeKey(output, node), contribution);
    }
    return found;
  }
  // Tensors in loops are skipped: a run keeps the last forward trip, but the last backward trip matches the first.
  const ofRun = (forward: string, gradient: string | null) =>
    gradient && nodesByName.value.get(nodeOf(forward))?.hiddenBy === null ? outputValue(gradient)?.statistics : null;
  for (const [forward, gradient] of call.value.gradients) note(forward, ofRun(forward, gradient));
  for (const { node, input, gradient } of call.value.contributions) note(edgeKey(input, node), ofRun(node, gradient));
  return found;
});

/** Each node's contribution to a gradient is known, except for a gradient call that was read from a file. */
export const knowsContributions = computed(() => call.value?.contributions.length !== 0);
