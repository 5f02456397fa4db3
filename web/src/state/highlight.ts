// Lets the rest of the page show and highlight nodes in the drawing.

import { batch } from "@preact/signals";
import { currentSignal, outcome } from "./current";
import { reveal } from "./folding";
import { select } from "./selection";

export const highlightedPath = currentSignal(() => outcome.value.highlightedPath);
export const currentNode = currentSignal(() => outcome.value.currentNode);
export const nodeToShow = currentSignal((state) => state.nodeToShow);

/** Unfolds the groups round a node, selects it and scrolls it into view. */
export function showNode(name: string): void {
  batch(() => {
    reveal(name);
    select(name);
    nodeToShow.value = name;
  });
}

/** Highlights these nodes and the edges between them, and shows the first. An empty path clears the highlight. */
export function highlightPath(names: readonly string[]): void {
  highlightedPath.value = names;
  if (names[0] !== undefined) showNode(names[0]);
}

export function markCurrent(name: string | null): void {
  currentNode.value = name;
  if (name !== null) showNode(name);
}
