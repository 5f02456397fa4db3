import { computed } from "@preact/signals";
import { currentSignal } from "./current";
import { nodesByName } from "./graph";

const selectedName = currentSignal((state) => state.selectedName);

export const selectedNode = computed(() =>
  selectedName.value === null ? undefined : nodesByName.value.get(selectedName.value),
);

export function select(name: string | null): void {
  selectedName.value = name;
}
