/** Defines the options and the result of `scope.loss`. */

import { LOSS_KINDS, type LossKind } from "../generated/constants.ts";
import { checkOptions, checkWholeNumber, describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { LossRequest } from "./native.ts";
import type { Operand, Output } from "./node.ts";
import type { FloatDType } from "./tensor.ts";

export type { LossKind };

export interface LossOptions {
  /** By default, the kind of loss is chosen to suit the output and the labels. */
  kind?: LossKind;
  /** The labels are class numbers, or a target for each element of the output. By default they are random. */
  labels?: Operand;
  /** For the kind `"element"`, this gives the element's coordinates along the output's last axes. */
  index?: number | readonly number[];
  /** Seeds the random labels. The default is 0. */
  seed?: number;
}

export interface Loss {
  /** The loss is a scalar, averaged over the batch. */
  loss: Output<FloatDType>;
  /** This is the kind of loss that was asked for or chosen. */
  kind: LossKind;
}

/** Lists the kinds of loss that `scope.loss` can add. */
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
