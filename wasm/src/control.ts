/** Lets the core call the callbacks that build a branch or a loop. */
import { describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { BodyCallback, OutputId, ScopeId } from "./native.ts";
import type { Operand, Output } from "./node.ts";
import type { Scope } from "./scope.ts";

/** Builds with the scope that it is given. An array stands for several results. */
export type BodyBuilder<Result = Operand | readonly Operand[]> = (scope: Scope, ...variables: Output[]) => Result;

/**
 * An exception must not pass through the wasm, so one from a callback waits here until the core has taken its nodes back.
 * @internal
 */
export function buildBodies(
  graph: GraphState,
  scopeAt: (id: ScopeId) => Scope,
  callbacks: readonly BodyBuilder<unknown>[],
  add: (callback: BodyCallback) => OutputId[],
): Output[] {
  for (const callback of callbacks) {
    if (typeof callback !== "function") refuse(`expected a function that takes a scope, not ${describe(callback)}`);
  }
  let thrown: { error: unknown } | undefined;
  const call: BodyCallback = (which, scope, variables) => {
    try {
      graph.forgetRemoved();
      const results = callbacks[which](scopeAt(scope), ...variables.map((id) => graph.output(id)));
      return listOf(results ?? []).map((result) => graph.operand(result));
    } catch (error) {
      thrown = { error };
      return null;
    }
  };
  try {
    const outputs = add(call).map((id) => graph.output(id));
    graph.grew();
    return outputs;
  } catch (error) {
    if (graph.isOpen) graph.forgetRemoved();
    throw thrown ? thrown.error : error;
  }
}
