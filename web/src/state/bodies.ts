// How the nodes inside calls, loops and branches join those around them.

import { computed } from "@preact/signals";
import { nodeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { graph, nodesByName } from "./graph";

export const ownerOf = ({ owner }: NodeInfo): NodeInfo | undefined =>
  owner === null ? undefined : nodesByName.value.get(owner);

/** The node itself or, if it is in a body, the top-level node that holds it. */
export function outermost(node: NodeInfo): NodeInfo {
  const owner = ownerOf(node);
  return owner ? outermost(owner) : node;
}

/** It only renames a tensor, so the drawing leaves it out. A loop's parameters change, and are drawn. */
export const isCallParameter = (node: NodeInfo): boolean => node.argument !== null && ownerOf(node)?.box === "call";

function throughCalls(output: string): string {
  const node = nodesByName.value.get(nodeOf(output));
  return node?.argument && isCallParameter(node) ? throughCalls(node.argument) : output;
}

const bodyNodes = computed(() => {
  const byOwner = new Map<string, NodeInfo[]>();
  for (const node of graph.value.nodes) {
    if (node.owner === null) continue;
    if (!byOwner.has(node.owner)) byOwner.set(node.owner, []);
    byOwner.get(node.owner)?.push(node);
  }
  return byOwner;
});

export const nodesIn = ({ name }: NodeInfo): NodeInfo[] => bodyNodes.value.get(name) ?? [];

const ownInputs = ({ inputs, argument }: NodeInfo) => (argument === null ? inputs : [argument]);

/** An owner's inputs are drawn to the nodes inside that read them, and the ends of its bodies to the owner. */
export function drawnInputs(node: NodeInfo): string[] {
  const inner = nodesIn(node);
  const read = new Set(inner.flatMap(ownInputs));
  const unread = inner.filter(
    ({ argument, outputs }) => argument === null && !outputs.some(({ name }) => read.has(name)),
  );
  // TensorFlow ends each result of a function in an Identity, and leaves other nodes unread too.
  const results = unread.filter(({ op, fromFile }) => fromFile && op === "Identity");
  const ends = (results.length > 0 ? results : unread).flatMap(({ outputs }) => outputs[0]?.name ?? []);
  return [...ownInputs(node).filter((input) => !read.has(input)), ...ends].map(throughCalls);
}

/** The parameters of a loop's body. Any further outputs of the loop only pass on what it read from outside. */
export const loopVariables = (loop: NodeInfo): NodeInfo[] =>
  nodesIn(loop).filter(({ body, argument }) => body === "body" && argument !== null);
