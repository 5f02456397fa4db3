/** Lets the core call the callbacks that build a branch, a loop or a custom gradient. */
import { describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { BodyCallback, OutputId, ScopeId } from "./native.ts";
import type { Operand, Output } from "./node.ts";
import type { Scope } from "./scope.ts";

/** Builds a branch or a part of a loop in the scope that it is given. It returns an array for several results. */
export type BodyBuilder<Result = Operand | readonly Operand[]> = (scope: Scope, ...variables: Output[]) => Result;

/** Builds a custom gradient. It returns one gradient for each input, or null for an input that gets none. */
export type BackwardBuilder = (
  scope: Scope,
  forward: { inputs: Output[]; outputs: Output[]; dys: Output[] },
) => Operand | readonly (Operand | null)[] | null;

export function checkCallback(callback: unknown): void {
  if (typeof callback !== "function") refuse(`expected a function that takes a scope, not ${describe(callback)}`);
}

/** Wraps a callback to record whether it returns an array. `shapeLike` then gives the node's outputs in that form. */
export function trackArrayResult(callback: BodyBuilder) {
  checkCallback(callback);
  let givesArray = false;
  const build: BodyBuilder = (...args) => {
    const results = callback(...args);
    givesArray = Array.isArray(results);
    return results;
  };
  return { build, shapeLike: (outputs: Output[]) => (givesArray || outputs.length !== 1 ? outputs : outputs[0]) };
}

/**
 * Adds a node whose bodies the callbacks build. An exception must not pass through the wasm, so one from a callback is
 * caught, and rethrown after the core has removed the unfinished nodes.
 * @internal
 */
export function buildBodies(
  graph: GraphState,
  scopeAt: (id: ScopeId) => Scope,
  callbacks: readonly BodyBuilder<unknown>[],
  add: (callback: BodyCallback) => OutputId[],
  mayGiveNull: (which: 0 | 1) => boolean = () => false,
): Output[] {
  callbacks.forEach(checkCallback);
  let thrown: { error: unknown } | undefined;
  const call: BodyCallback = (which, scope, variables) => {
    try {
      graph.syncAfterRemoval();
      const body = scopeAt(scope);
      const results = graph.insideBody(body, () => callbacks[which](body, ...variables.map((id) => graph.output(id))));
      return listOf(results ?? []).map((result) =>
        result === null && mayGiveNull(which) ? null : graph.operand(result),
      );
    } catch (error) {
      thrown = { error };
      return null;
    }
  };
  try {
    const outputs = add(call).map((id) => graph.output(id));
    graph.notifyNodesAdded();
    return outputs;
  } catch (error) {
    if (graph.isOpen) graph.syncAfterRemoval();
    throw thrown ? thrown.error : error;
  }
}
