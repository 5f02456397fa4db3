// Steps through the last run node by node. The Graph view visits each node once: the forward pass, then each backward
// pass. The Backprop view visits the forward nodes, and then the same nodes in reverse.

import { batch, computed } from "@preact/signals";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { gradients } from "../state/backprop";
import { isCallParameter } from "../state/bodies";
import { outcome } from "../state/current";
import { nodesByName } from "../state/graph";
import { currentNode, markCurrent } from "../state/highlight";
import { showPanel } from "../state/panes";
import { nodeRuns, run } from "../state/values";
import { isAuxiliary, showingAuxiliary, showsBackprop } from "../state/visibility";

interface Step {
  node: NodeInfo;
  /** A backward step applies the chain rule at a forward node. */
  isBack: boolean;
}

/** Orders the nodes so that each follows its inputs. Constants and call parameters compute nothing, and are skipped. */
const nodesInOrder = computed(() => {
  const nodes = nodeRuns.value.flatMap(({ node }) => nodesByName.value.get(node) ?? []);
  const passes = new Map<string, number>();
  for (const { name, inputs, gradientScope } of nodes) {
    const own = gradientScope === null ? 0 : gradientScope + 1;
    passes.set(name, Math.max(own, ...inputs.map((input) => passes.get(nodeOf(input)) ?? 0)));
  }
  const passOf = ({ name }: { name: string }) => passes.get(name) ?? 0;
  return nodes
    .filter(
      (node) => node.kind !== "constant" && !isCallParameter(node) && (showingAuxiliary.value || !isAuxiliary(node)),
    )
    .sort((a, b) => passOf(a) - passOf(b));
});

export const stepSequence = computed<Step[]>(() => {
  const nodes = nodesInOrder.value.filter(({ gradientScope }) => gradientScope === null || !showsBackprop.value);
  const reached = nodes.filter(
    ({ outputs }) => showsBackprop.value && outputs.some(({ name }) => gradients.value.has(name)),
  );
  return [
    ...nodes.map((node) => ({ node, isBack: false })),
    ...reached.reverse().map((node) => ({ node, isBack: true })),
  ];
});

/** This is the index of the current step, or -1 while the user is not stepping. */
export const position = computed(() => {
  const isBackwardStep = showsBackprop.value && outcome.value.isBackwardStep.value;
  return currentNode.value === null
    ? -1
    : stepSequence.value.findIndex(({ node, isBack }) => node.name === currentNode.value && isBack === isBackwardStep);
});

/** Lists the nodes whose value, and the nodes whose gradient, stepping in the Backprop view has not reached yet. */
export const pendingNodes = computed(() => {
  const rest = position.value < 0 || !showsBackprop.value ? [] : stepSequence.value.slice(position.value + 1);
  const names = (back: boolean) => new Set(rest.filter(({ isBack }) => isBack === back).map(({ node }) => node.name));
  return { values: names(false), gradients: names(true) };
});

export function goToStep(index: number): void {
  const step = stepSequence.value[Math.max(0, Math.min(index, stepSequence.value.length - 1))];
  batch(() => {
    outcome.peek().isBackwardStep.value = step?.isBack ?? false;
    markCurrent(step?.node.name ?? null);
  });
}

export async function stepBy(distance: number): Promise<void> {
  if (nodeRuns.value.length === 0) await run();
  showPanel("Run");
  goToStep(position.value + distance);
}

export const stopStepping = (): void => markCurrent(null);

export function listenForStepKeys(): () => void {
  function onKeyDown({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent) {
    const typing = target instanceof Element && target.closest("input:not([type=range]), textarea, select, .cm-editor");
    if (typing || ctrlKey || metaKey || altKey) return;
    if (key === ".") void stepBy(1);
    if (key === ",") void stepBy(-1);
    if (key === "Escape") stopStepping();
  }
  addEventListener("keydown", onKeyDown);
  return () => removeEventListener("keydown", onKeyDown);
}
