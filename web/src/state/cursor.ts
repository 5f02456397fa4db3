// Ties the lines of the script to the nodes that they made.

import { computed, signal } from "@preact/signals";
import { graph, scriptProblem } from "./graph";
import { selectedNode } from "./selection";

/** The cursor's line is null while the editor does not have the focus. */
export const cursorLine = signal<number | null>(null);

// A script with an error has an older graph, whose line numbers may have moved.

export const nodesAtCursor = computed(() =>
  cursorLine.value === null || scriptProblem.value
    ? []
    : graph.value.nodes.filter(({ line }) => line === cursorLine.value).map(({ name }) => name),
);

export const selectedLine = computed(() => (scriptProblem.value ? null : (selectedNode.value?.line ?? null)));

/** The line is wrapped in an object, so that asking twice for the same line still counts as a change. */
export const wantedLine = signal<{ line: number } | null>(null);

/** Puts the editor's cursor on a line. */
export function goToLine(line: number): void {
  wantedLine.value = { line };
}
