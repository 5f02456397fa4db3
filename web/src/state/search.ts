// Finds nodes by name or op.

import { computed, signal } from "@preact/signals";
import type { NodeInfo } from "../sandbox/protocol";
import { graph, graphSketchNumber } from "./graph";
import { scopeOf } from "./grouping";
import { isAside } from "./model";

export const query = signal("");

const isFoundBy = ({ name, op, unsupported }: NodeInfo, word: string) =>
  `${name} ${op}`.toLowerCase().includes(word) || (word === "unsupported" && unsupported !== null);

/** The nodes whose name and op hold every word of the query, exact matches first. */
export const found = computed<NodeInfo[]>(() => {
  // People paste names as errors and files give them: "^a", "a:0".
  const words = query.value
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/^\^|:\d+$/g, ""))
    .filter(Boolean);
  if (words.length === 0) return [];

  function closeness({ name, op }: NodeInfo): number {
    const spellings = [op, name.slice(scopeOf(name).length), name];
    return spellings.map((text) => text.toLowerCase()).lastIndexOf(words.join(" "));
  }

  return graph.value.nodes
    .filter((node) => words.every((word) => isFoundBy(node, word)))
    .sort((a, b) => Number(isAside(a.name)) - Number(isAside(b.name)) || closeness(b) - closeness(a));
});

graphSketchNumber.subscribe(() => (query.value = ""));
