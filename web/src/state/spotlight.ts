// How the rest of the page points at nodes in the drawing.

import { batch, signal } from "@preact/signals";
import { reveal } from "./folding";
import { graph } from "./graph";
import { select } from "./selection";

export const litPath = signal<readonly string[]>([]);

/** The node that a walk through the graph has come to. */
export const currentNode = signal<string | null>(null);

/** A node that the camera has yet to turn to. */
export const soughtNode = signal<string | null>(null);

/** Unfolds the groups round a node, selects it and brings it into sight. */
export function showNode(name: string): void {
  batch(() => {
    reveal(name);
    select(name);
    soughtNode.value = name;
  });
}

/** Lights these nodes and the edges between them, and shows the first. An empty path puts the light out. */
export function lightPath(names: readonly string[]): void {
  litPath.value = names;
  if (names[0] !== undefined) showNode(names[0]);
}

export function markCurrent(name: string | null): void {
  currentNode.value = name;
  if (name !== null) showNode(name);
}

graph.subscribe(() => {
  litPath.value = [];
  currentNode.value = null;
  soughtNode.value = null;
});
