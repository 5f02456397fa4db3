// Tracks which view, panel and pane is in front.

import { computed, signal } from "@preact/signals";
import { currentSignal, type Panel, type View } from "./current";
import { graph } from "./graph";

export const view = currentSignal((state) => state.view);
const chosenPanel = currentSignal((state) => state.panel);

/** The default panel is Diagnose for a model that is not being trained, and otherwise Run. */
export const panel = computed<Panel>(
  () => chosenPanel.value ?? (graph.value.layers.length > 0 && !graph.value.training ? "Diagnose" : "Run"),
);

/** A phone shows one of these panes at a time. */
export const PANES = ["Script", "View", "Controls"] as const;
export const frontPane = signal<(typeof PANES)[number]>("View");

export const hidesScript = signal(false);

export function showPanel(name: Panel): void {
  chosenPanel.value = name;
  frontPane.value = "Controls";
}

export function showView(name: View): void {
  view.value = name;
  frontPane.value = "View";
}
