/** The options and the result of `scope.loss`. */

import { LOSS_KINDS, type LossKind } from "../generated/constants.ts";
import { checkOptions, checkWholeNumber, describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { LossRequest } from "./native.ts";
import type { Operand, Output } from "./node.ts";
import type { FloatDType } from "./tensor.ts";

export type { LossKind };

export interface LossOptions {
  /** By default, the one that suits the output and the labels. */
  kind?: LossKind;
  /** Class numbers, or a target for each element of the output. Without them, random ones are drawn. */
  labels?: Operand;
  /** For `"element"`: its coordinates along the output's last axes. */
  index?: number | readonly number[];
  /** For the random labels; 0 by default. */
  seed?: number;
}

export interface Loss {
  /** A scalar: the mean over the batch. */
  loss: Output<FloatDType>;
  /** The kind that was asked for, or chosen. */
  kind: LossKind;
}

/** The kinds of loss that `scope.loss` has. */
export function listLossKinds(): LossKind[] {
  return [...LOSS_KINDS];
}

/** @internal */
export function lossRequest(graph: GraphState, options: LossOptions | undefined): LossRequest {
  const { kind, labels, index = [], seed = 0 } = checkOptions(options, ["kind", "labels", "index", "seed"], "loss");
  if (kind !== undefined && !listLossKinds().includes(kind))
    refuse(`kind must be one of ${listLossKinds().join(", ")}, not ${describe(kind)}`);
  return {
    kind: kind ?? "",
    labels: labels === undefined ? [] : [graph.operand(labels)],
    index: listOf(index).map((position) => checkWholeNumber(position, "an index")),
    seed: checkWholeNumber(seed, "seed"),
  };
}
