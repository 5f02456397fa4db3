import type { Output, Tensor, TensorLike, TraceEntry } from "gradscope";
import { fullName } from "../names";
import type { Sketch } from "./sketch";

/** A node's results in a run. An output that has no elements to show, such as a list, is null. */
export type Outcome = Omit<TraceEntry, "outputs"> & { outputs?: (Tensor | null)[] };

const hasElements = ({ dtype }: Output) => dtype !== "variant" && dtype !== "resource";

/**
 * A trace gives no outputs for a node if one of them is a list, as in every backward loop. This fetches the others.
 * Such a node is fed its traced inputs, so that it sees the same random numbers.
 */
export function withLoopResults(sketch: Sketch, trace: TraceEntry[], feeds: Map<string, TensorLike>): Outcome[] {
  const topLevel = new Set(sketch.graph.nodes);
  const traced = trace.filter(({ node }) => topLevel.has(node));
  const bare = new Set(
    traced.filter(({ node, outputs, error }) => node.bodies.length > 0 && !outputs?.length && !error),
  );
  const wanted = [...bare].flatMap(({ node }) => node.outputs.filter(hasElements));
  if (wanted.length === 0) return trace;

  const inputs = new Set([...bare].flatMap(({ node }) => node.inputs.map(fullName)));
  const known = traced.flatMap(({ node, outputs = [] }) =>
    outputs.flatMap((value, index) => {
      const output = node.outputs[index];
      return output && inputs.has(output.name) && hasElements(output) ? [[output.name, value] as const] : [];
    }),
  );
  // The trace has already made whatever writes there are.
  const variables = sketch.session.getVariables();
  const values = sketch.session.run(wanted, new Map([...feeds, ...known]));
  sketch.session.setVariables(variables);
  const outputsOf = ({ node }: TraceEntry) => node.outputs.map((output) => values[wanted.indexOf(output)] ?? null);
  return trace.map((entry) => (bare.has(entry) ? { ...entry, outputs: outputsOf(entry) } : entry));
}
