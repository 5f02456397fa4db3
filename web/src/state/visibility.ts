// Decides which nodes are drawn, and traces edges through the nodes that are not.

import { computed } from "@preact/signals";
import { indexOf, nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { shownYs } from "./backprop";
import { isCallParameter } from "./bodies";
import { currentSignal } from "./current";
import { graph, nodesByName } from "./graph";
import { modelNodes, signature } from "./model";
import { view } from "./panes";

export const hiddenScopes = currentSignal((state) => state.hiddenScopes);
export const showingAuxiliary = currentSignal((state) => state.showingAuxiliary);
export const revealed = currentSignal((state) => state.revealed);

export function setHidden(scope: string, hidden: boolean): void {
  const scopes = new Set(hiddenScopes.peek());
  if (scopes.has(scope) === hidden) return;
  if (hidden) scopes.add(scope);
  else scopes.delete(scope);
  hiddenScopes.value = scopes;
}

/** TensorFlow wraps a model in calls that its author never wrote. */
export const isWrapperCall = ({ box, fromFile }: NodeInfo): boolean => box === "call" && fromFile;

export const isAuxiliary = (node: NodeInfo): boolean =>
  node.gradientScope === null && (node.auxiliary !== null || isWrapperCall(node));

const isElided = (node: NodeInfo): boolean =>
  isCallParameter(node) || (isAuxiliary(node) && !showingAuxiliary.value && !revealed.value.has(node.name));

/**
 * Lists the nodes that the shown ys and the model's outputs depend on, or else the default output. Without any of
 * these, it lists every forward node.
 */
const forwardNodes = computed(() => {
  const ends = [...shownYs.value, ...(signature.value?.outputs.map(([, name]) => name) ?? [])];
  const { defaultOutput } = graph.value;
  const needed = new Set((ends.length > 0 || !defaultOutput ? ends : [defaultOutput]).map(nodeOf));
  if (needed.size === 0) return modelNodes.value.filter(({ gradientScope }) => gradientScope === null);
  for (const name of needed) {
    const { inputs = [], bodyResults = [], argument = null, hiddenBy = null } = nodesByName.value.get(name) ?? {};
    for (const input of [...inputs, ...bodyResults, argument, hiddenBy]) if (input !== null) needed.add(nodeOf(input));
  }
  return modelNodes.value.filter(({ name }) => needed.has(name));
});

export const showsBackprop = computed(() => view.value === "Backprop");

export const drawnNodes = computed(() => {
  const hidden = graph.value.gradientScopes.map((scope) => hiddenScopes.value.has(scope));
  const nodes = showsBackprop.value
    ? forwardNodes.value
    : modelNodes.value.filter(({ gradientScope }) => gradientScope === null || !hidden[gradientScope]);
  return nodes.filter((node) => !isElided(node));
});

/**
 * Traces an output back through elided nodes, and lists each copy up to the first that is not elided. The list is empty
 * if the trace ends in shape arithmetic.
 */
export function sourcesOf(output: string): string[] {
  const chain = new Set([output]);
  for (const each of chain) {
    const node = nodesByName.value.get(nodeOf(each));
    if (!node || !isElided(node)) return [...chain];
    const passed = node.argument ?? (node.box ? node.bodyResults : node.inputs)[indexOf(each)];
    if (passed !== undefined && node.auxiliary !== "shape") chain.add(passed);
  }
  return [];
}

/** Returns the node that represents this node in the drawing. */
export const drawnNodeOf = (name: string): string => nodeOf(sourcesOf(`${name}:0`).at(-1) ?? name);
