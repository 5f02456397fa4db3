/** Defines the result of `session.explainNonFinite`. */

import type { NonFiniteRecord } from "./diagnosis-records.ts";
import type { GraphState } from "./graph-state.ts";
import type { Node, Output } from "./node.ts";
import { type Tensor, tensorFromRecord } from "./tensor.ts";

/** Describes where a NaN or an infinity came from. */
export interface NonFinite {
  /** This node computed the value, was fed it, or holds it as a constant or variable. */
  node: Node;
  /** If `node` is a gradient node, this is the forward node that it was made for. */
  forward: Node | null;
  /** This output of `node` holds the value. For an update without outputs, it is the updated variable. */
  output: Output;
  /** These are the coordinates in `output` of the element that was traced. */
  index: number[];
  value: number;
  /** Says which trip each loop around the node was in, counted from 0, with the outermost loop first. */
  trip: number[];
  /** Holds the values of the node's inputs, in order. An input that is a list is null. */
  inputs: (Tensor | null)[];
  /**
   * Lists the nodes that carried the value to a fetch or into a variable, starting with `node`. It is empty if the
   * value reached neither.
   */
  path: Node[];
  message: string;
}

/** @internal */
export function toNonFinite(
  graph: GraphState,
  { node: id, source, inputs, path, ...rest }: NonFiniteRecord,
): NonFinite {
  const node = graph.node(id);
  return {
    node,
    forward: node.origin,
    output: graph.output(source),
    inputs: inputs.map((input) => input && tensorFromRecord(input)),
    path: path.map((id) => graph.node(id)),
    ...rest,
  };
}
