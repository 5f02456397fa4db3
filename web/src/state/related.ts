// Relates gradient nodes to the forward nodes that they were made for.

import { computed, signal } from "@preact/signals";
import { groupsOf } from "./drawing";
import { unfolded } from "./folding";
import { graph } from "./graph";
import { selectedNode } from "./selection";

/** This is the group under the pointer or the keyboard's focus. While it is folded, it stands for all its nodes. */
export const pointedGroup = signal<string | null>(null);

const pointedNodes = computed(() => {
  const group = pointedGroup.value;
  if (group === null || unfolded.value.has(group)) return [];
  return graph.value.nodes.filter(({ name }) => groupsOf(name).includes(group));
});

/** Lists the forward origins of the selected or pointed-at nodes, and the gradient nodes made for those nodes. */
export const relatedNodes = computed<string[]>(() => {
  const nodes = selectedNode.value ? [selectedNode.value, ...pointedNodes.value] : pointedNodes.value;
  const names = new Set(nodes.map(({ name }) => name));
  const origins = new Set(nodes.map(({ origin }) => origin));
  return graph.value.nodes
    .filter(({ name, origin }) => origins.has(name) || (origin !== null && names.has(origin)))
    .map(({ name }) => name);
});
