/** Defines the options and the result of `session.checkGradients`. */
import type { Verdict } from "../generated/constants.ts";
import { checkNumber, checkOptions } from "./arguments.ts";
import type { GradientCheckRecord } from "./diagnosis-records.ts";
import type { GraphState } from "./graph-state.ts";
import type { Node, Output } from "./node.ts";

export interface CheckOptions {
  /** An error up to this size passes. The default is 1e-6 for float64, and 1e-2 for narrower floats. */
  tolerance?: number;
  /**
   * Up to this many elements of each x are compared one by one, and the rest are checked along random directions. The
   * default is 256, or fewer if a run is costly.
   */
  maxElements?: number;
}

/** Compares the gradient for one element of one x with its estimate by central differences. */
export interface Comparison {
  x: Output;
  index: number[];
  analytic: number;
  numeric: number;
  /** This is the part of the difference that rounding cannot explain, relative to the larger of the two values. */
  error: number;
  verdict: Verdict;
}

export interface GradientCheck {
  /** This is true only if the verdict is "agrees". */
  ok: boolean;
  verdict: Verdict;
  tolerance: number;
  comparisons: Comparison[];
  /** The worst comparison is null only if the xs have no elements. */
  worst: Comparison | null;
  /** This is the innermost node that is at fault or that makes the check inconclusive, or null if there is none. */
  culprit: Node | null;
  message: string;
}

/** @internal */
export function gradientCheckRequest(options: CheckOptions | undefined): CheckOptions {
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
