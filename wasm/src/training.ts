/** Defines the options and results of `scope.variable` and `scope.minimize`. */
import { OPTIMIZERS, type Optimizer } from "../generated/constants.ts";
import { checkBoolean, checkNumber, checkOptions, describe, listOf } from "./arguments.ts";
import { refuse } from "./errors.ts";
import type { GraphState } from "./graph-state.ts";
import type { MinimizeRequest } from "./native.ts";
import type { Node, Operand, Output, OutputLike } from "./node.ts";
import type { DType, FloatDType } from "./tensor.ts";

export interface VariableOptions<D extends DType = DType> {
  /** Sets the dtype of an initial value that is given as numbers. The default is float32. */
  dtype?: D;
  /** Makes a `VarHandleOp`, which must be read with `readVariableOp`, and which a loop or branch can update. */
  resource?: boolean;
}

const SETTINGS = ["momentum", "beta1", "beta2", "epsilon", "clipNorm", "weightDecay"] as const;

export interface MinimizeOptions {
  /** The default optimiser is `"sgd"`. */
  optimizer?: Optimizer;
  /** The rate is a number, or a scalar tensor if it changes. The default is 0.01, or 0.001 for Adam. */
  learningRate?: Operand;
  /** The default momentum is 0.9. */
  momentum?: number;
  nesterov?: boolean;
  /** `beta1`, `beta2` and `epsilon` are Adam's settings. Their defaults are 0.9, 0.999 and 1e-8. */
  beta1?: number;
  beta2?: number;
  epsilon?: number;
  /** If the norm of all gradients together is greater than this, they are scaled down to it. */
  clipNorm?: number;
  /** Each step also shrinks each variable by this fraction times the learning rate, as AdamW does. */
  weightDecay?: number;
  /**
   * These variables are trained. The default is every float variable that the loss has a gradient for, except those
   * that the model's file does not list as trainable.
   */
  variables?: OutputLike | readonly OutputLike[];
}

export interface Training {
  /** Run this node as a target to take one training step. */
  step: Node;
  variables: Output[];
  /** Holds each variable's gradient, before any clipping. */
  gradients: Output<FloatDType>[];
  /**
   * Lists the graph's other variables, each with the reason why it is not trained. It is empty if `variables` was
   * given.
   */
  leftOut: { variable: Output; reason: string }[];
}

/** @internal */
export function minimizeRequest(graph: GraphState, options: MinimizeOptions | undefined): MinimizeRequest {
  const given = checkOptions(options, ["optimizer", "learningRate", "nesterov", "variables", ...SETTINGS], "minimize");
  const { optimizer = "sgd", learningRate, nesterov = false, variables } = given;
  if (!OPTIMIZERS.includes(optimizer)) refuse(`optimizer must be ${OPTIMIZERS.join(", ")}, not ${describe(optimizer)}`);
  const request: MinimizeRequest = {
    optimizer: OPTIMIZERS.indexOf(optimizer),
    learningRate: learningRate === undefined ? [] : [graph.operand(learningRate)],
    nesterov: checkBoolean(nesterov, "nesterov"),
    variables: variables === undefined ? undefined : graph.references(listOf(variables), "a variable"),
  };
  for (const key of SETTINGS) {
    if (given[key] !== undefined) request[key] = checkNumber(given[key], key);
  }
  return request;
}
