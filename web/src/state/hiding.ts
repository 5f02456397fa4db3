// Which gradient scopes are left out of the drawing.

import { computed, signal } from "@preact/signals";
import { graph, graphSketchNumber } from "./graph";
import { modelNodes } from "./model";

export const hiddenScopes = signal<ReadonlySet<string>>(new Set());

export const shownNodes = computed(() => {
  const hidden = graph.value.gradientScopes.map((scope) => hiddenScopes.value.has(scope));
  return modelNodes.value.filter(({ gradientScope }) => gradientScope === null || !hidden[gradientScope]);
});

export function setHidden(scope: string, hidden: boolean): void {
  const scopes = new Set(hiddenScopes.peek());
  if (scopes.has(scope) === hidden) return;
  if (hidden) scopes.add(scope);
  else scopes.delete(scope);
  hiddenScopes.value = scopes;
}

graphSketchNumber.subscribe(() => (hiddenScopes.value = new Set()));
