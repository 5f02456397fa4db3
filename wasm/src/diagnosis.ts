/** The options and results of a Session's ways of finding out why a gradient is wrong. */
import type { Verdict } from "../generated/constants.ts";
import { checkNumber, checkOptions } from "./arguments.ts";
import type { GradientCheckRecord, NonFiniteRecord } from "./diagnosis-records.ts";
import type { GraphState } from "./graph-state.ts";
import type { Node, Output } from "./node.ts";
import { type Tensor, tensorFromRecord } from "./tensor.ts";

export interface CheckOptions {
  /** The largest error that passes. By default 1e-6 for float64, and 1e-2 for narrower floats. */
  tolerance?: number;
  /**
   * How many elements of each x are compared one by one; the rest are checked along random directions. By default 256,
   * or fewer if a run is costly.
   */
  maxElements?: number;
}

/** One element of one x, by the gradient rules and by central differences. */
export interface Comparison {
  x: Output;
  index: number[];
  analytic: number;
  numeric: number;
  /** The difference that rounding cannot explain, relative to the larger of the two. */
  error: number;
  verdict: Verdict;
}

export interface GradientCheck {
  /** True only if the verdict is "agrees". */
  ok: boolean;
  verdict: Verdict;
  tolerance: number;
  comparisons: Comparison[];
  /** Null only if the xs have no elements. */
  worst: Comparison | null;
  /** The innermost node at fault, or the one that keeps the check from telling. Null if there is none. */
  culprit: Node | null;
  message: string;
}

/** Where a NaN or an infinity came from. */
export interface NonFinite {
  /** Made it; or was fed it, or holds it as a constant or variable. */
  node: Node;
  /** If `node` is a gradient node, the forward node that it was made for. */
  forward: Node | null;
  /** The output of `node` that holds it or, for an update without outputs, the variable. */
  output: Output;
  /** The element of `output` that was followed. */
  index: number[];
  value: number;
  /** Which trip each loop around the node was in, counted from 0, the outermost loop first. */
  trip: number[];
  /** What the node was given, in the order of its inputs; null for a list. */
  inputs: (Tensor | null)[];
  /** The nodes that carried it to a fetch or into a variable, starting with `node`. Empty if it got to neither. */
  path: Node[];
  message: string;
}

/** @internal */
export function checkRequest(options: CheckOptions | undefined): CheckOptions {
  const { tolerance, maxElements } = checkOptions(options, ["tolerance", "maxElements"], "checkGradients");
  return {
    tolerance: tolerance === undefined ? undefined : checkNumber(tolerance, "tolerance"),
    maxElements: maxElements === undefined ? undefined : Math.min(checkNumber(maxElements, "maxElements"), 2 ** 30),
  };
}

/** @internal */
export function toGradientCheck(graph: GraphState, record: GradientCheckRecord): GradientCheck {
  const comparisons = record.comparisons.map((each) => ({ ...each, x: graph.output(each.x) }));
  const culprit = record.culprit === null ? null : graph.node(record.culprit);
  return { ...record, comparisons, worst: comparisons[record.worst] ?? null, culprit };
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
