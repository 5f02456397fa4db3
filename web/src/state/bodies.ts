// Connects the nodes inside calls, loops and branches to the nodes around them.

import { computed } from "@preact/signals";
import type { NodeInfo } from "../sandbox/protocol";
import { graph, nodesByName } from "./graph";

const ownerOf = ({ owner }: NodeInfo): NodeInfo | undefined =>
  owner === null ? undefined : nodesByName.value.get(owner);

/** Returns the top-level node that holds a node, or the node itself if it is in no body. */
export function outermost(node: NodeInfo): NodeInfo {
  const owner = ownerOf(node);
  return owner ? outermost(owner) : node;
}

/** A call's parameter only renames a tensor, so the drawing omits it. A loop's parameters change, and are drawn. */
export const isCallParameter = (node: NodeInfo): boolean => node.argument !== null && node.body === "f";

/** Shortens a node's name by dropping the enclosing calls, whose names are long and alike. */
export function nameWithinCall(name: string): string {
  const node = nodesByName.value.get(name);
  const owner = node && ownerOf(node);
  return owner?.box === "call" ? `…${name.slice(owner.name.length)}` : name;
}

const bodyNodes = computed(() => {
  const byOwner = new Map<string, NodeInfo[]>();
  for (const node of graph.value.nodes) {
    if (node.owner === null || node.body === "gradient") continue;
    if (!byOwner.has(node.owner)) byOwner.set(node.owner, []);
    byOwner.get(node.owner)?.push(node);
  }
  return byOwner;
});

const nodesIn = ({ name }: NodeInfo): NodeInfo[] => bodyNodes.value.get(name) ?? [];

const ownInputs = ({ inputs, argument }: NodeInfo) => (argument === null ? inputs : [argument]);

/**
 * Lists the edges drawn into a node. An owner gets its bodies' results, and only the inputs that no inner node reads.
 */
export function drawnInputs(node: NodeInfo): string[] {
  const read = new Set(nodesIn(node).flatMap(ownInputs));
  return [...ownInputs(node).filter((input) => !read.has(input)), ...new Set(node.bodyResults)];
}

/** Lists the parameters of a loop's body. Any further outputs of the loop only pass on what it read from outside. */
export const loopVariables = (loop: NodeInfo): NodeInfo[] =>
  nodesIn(loop).filter(({ body, argument }) => body === "body" && argument !== null);
