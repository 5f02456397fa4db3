import { computed, signal } from "@preact/signals";
import { nodesByName } from "./graph";
import { sketchNumber } from "./sketch";

/** A name rather than a node, so that the selection survives edits. */
const selectedName = signal<string | null>(null);

export const selectedNode = computed(() =>
  selectedName.value === null ? undefined : nodesByName.value.get(selectedName.value),
);

export function select(name: string | null): void {
  selectedName.value = name;
}

sketchNumber.subscribe(() => select(null));
