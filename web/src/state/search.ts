// Finds nodes by name or op, or by the name that the model's author has for them.

import { computed } from "@preact/signals";
import { nodeOf, scopeOf } from "../sandbox/names";
import type { NodeInfo } from "../sandbox/protocol";
import { currentSignal } from "./current";
import { graph } from "./graph";
import { isHiddenAsUnused } from "./model";

export const query = currentSignal((state) => state.query);

const authorNames = computed(() => {
  const names = new Map<string, string[]>();
  for (const { name, output } of graph.value.named)
    names.set(nodeOf(output), [...(names.get(nodeOf(output)) ?? []), name]);
  return names;
});

const authorNamesOf = (node: string) => authorNames.value.get(node) ?? [];

const isFoundBy = ({ name, op, unsupported }: NodeInfo, word: string) =>
  [name, op, ...authorNamesOf(name)].join(" ").toLowerCase().includes(word) ||
  (word === "unsupported" && unsupported !== null);

/** Lists the nodes whose names and op contain every word of the query, exact matches first. */
export const found = computed<NodeInfo[]>(() => {
  // People paste names as errors and files give them: "^a", "a:0".
  const words = query.value
    .toLowerCase()
    .split(/\s+/)
    .map((word) => word.replace(/^\^|:\d+$/g, ""))
    .filter(Boolean);
  if (words.length === 0) return [];

  function closeness({ name, op }: NodeInfo): number {
    const spellings = [op, name.slice(scopeOf(name).length), name, ...authorNamesOf(name)];
    const lowered = spellings.map((text) => text.toLowerCase());
    const endsAuthorName = lowered.slice(3).some((text) => text.endsWith(words.join(" ")));
    const typed = query.value.trim().replace(/^\^|:\d+$/g, "");
    // A match with the same upper and lower case ranks above any other match.
    if (spellings.lastIndexOf(typed) > 0) return spellings.length + spellings.lastIndexOf(typed);
    return Math.max(lowered.lastIndexOf(words.join(" ")), endsAuthorName ? 0.5 : -1);
  }

  return graph.value.nodes
    .filter((node) => words.every((word) => isFoundBy(node, word)))
    .sort((a, b) => Number(isHiddenAsUnused(a.name)) - Number(isHiddenAsUnused(b.name)) || closeness(b) - closeness(a));
});
