// Which groups of the drawing are unfolded.

import { computed, signal } from "@preact/signals";
import { drawing } from "./drawing";
import { graphSketchNumber } from "./graph";

/** Groups start unfolded, a level at a time, while the drawing stays within this many boxes. */
const BOXES_AT_FIRST = 48;

const chosen = signal<ReadonlyMap<string, boolean>>(new Map());

const unfoldedAtFirst = computed(() => {
  const { nodes, groups } = drawing.value;
  const children = new Map<string | null, number>();
  for (const { parent } of [...nodes, ...groups]) children.set(parent, (children.get(parent) ?? 0) + 1);

  const unfolded = new Set<string>();
  let boxes = children.get(null) ?? 0;
  for (let level = groups.filter(({ parent }) => parent === null); level.length > 0; ) {
    const added = level.reduce((sum, { id }) => sum + (children.get(id) ?? 0), 0);
    boxes += added;
    if (boxes > BOXES_AT_FIRST) break;
    for (const { id } of level) unfolded.add(id);
    level = groups.filter(({ id, parent }) => parent !== null && unfolded.has(parent) && !unfolded.has(id));
  }
  return unfolded;
});

export const unfolded = computed<ReadonlySet<string>>(() => {
  const ids = drawing.value.groups.map(({ id }) => id);
  return new Set(ids.filter((id) => chosen.value.get(id) ?? unfoldedAtFirst.value.has(id)));
});

export function toggleFold(group: string): void {
  chosen.value = new Map(chosen.value).set(group, !unfolded.value.has(group));
}

/** Unfolds the groups round a node or group. */
export function reveal(id: string): void {
  const { nodes, groups } = drawing.value;
  const parents = new Map([...nodes, ...groups].map((item) => [item.id, item.parent]));
  for (let group = parents.get(id); group; group = parents.get(group)) {
    chosen.value = new Map(chosen.value).set(group, true);
  }
}

graphSketchNumber.subscribe(() => (chosen.value = new Map()));
