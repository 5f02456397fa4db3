// Which gradient scopes are left out of the drawing.

import { computed, signal } from "@preact/signals";
import { graph, graphSketchNumber } from "./graph";

export const hiddenScopes = signal<ReadonlySet<string>>(new Set());

export const shownNodes = computed(() => {
  const { nodes, gradientCalls } = graph.value;
  const hidden = gradientCalls.map(({ scope }) => hiddenScopes.value.has(scope));
  return nodes.filter(({ gradientCall }) => gradientCall === null || !hidden[gradientCall]);
});

export function setHidden(scope: string, hidden: boolean): void {
  const scopes = new Set(hiddenScopes.peek());
  if (scopes.has(scope) === hidden) return;
  if (hidden) scopes.add(scope);
  else scopes.delete(scope);
  hiddenScopes.value = scopes;
}

graphSketchNumber.subscribe(() => (hiddenScopes.value = new Set()));
